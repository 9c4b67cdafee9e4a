// Lists the text in the designer's fields that has not reached the definition.
import { type GraphNode, readGraph } from "../canvas/graph";
import { changedId } from "../canvas/names";
import { isSame, useDesigner } from "../designer/store";
import type { Home } from "../fields/form";
import { type PendingText, usePendingTexts } from "../fields/pendingText";
import { t } from "../shared/i18n";
import type { Contract, Dsl } from "../shared/types";

/** A pending text, with the `nodeId` and `path` that the designer's `reveal` takes. */
export interface UnappliedText extends PendingText {
  nodeId: string | null;
  /** The name of its node, or of the workflow's own panel. */
  owner: string;
}

const formOf = (nodeId: string) => `node ${nodeId}`;

// Text belongs to a node and not to its id, which undo may change, and which a new node may take over.
useDesigner.subscribe(({ dsl, past, contract }, before) => {
  const { texts } = usePendingTexts.getState();
  if (!texts.length || dsl === before.dsl) return;
  const [was, is] = changedId(before.dsl, dsl, contract) ?? [];
  const nodesOf = (each: Dsl) => readGraph(each, contract).nodes;
  const isSuccessor = ({ id, config }: GraphNode) => {
    if (past.at(-1) !== before.dsl || nodesOf(before.dsl).has(id)) return false;
    const deleted = past.findLast((each) => nodesOf(each).has(id));
    return deleted && !isSame(nodesOf(deleted).get(id)?.config ?? {}, config);
  };
  const stale = new Set([...nodesOf(dsl).values()].filter(isSuccessor).map(({ id }) => formOf(id)));
  const moved = (each: PendingText) =>
    was && is && each.form === formOf(was) ? { ...each, form: formOf(is) } : each;
  if (is || stale.size)
    usePendingTexts.setState({ texts: texts.filter(({ form }) => !stale.has(form)).map(moved) });
});

/** Returns where the fields of a node, or of the workflow itself, store their pending text. */
export function homeOf(node: GraphNode | undefined): Omit<Home, "element"> {
  return node ? { name: formOf(node.id), base: `nodes[${node.index}]` } : { name: "workflow", base: "" };
}

/** Lists the definition's pending texts. A deleted node's is left out, and comes back with the node. */
export function unappliedTexts(
  { dsl, contract }: { dsl: Dsl; contract: Contract },
  texts = usePendingTexts.getState().texts,
): UnappliedText[] {
  if (!texts.length) return [];
  const forms = Map.groupBy(texts, ({ form }) => form);
  return [undefined, ...readGraph(dsl, contract).nodes.values()].flatMap((node) => {
    const { name, base } = homeOf(node);
    const place = { nodeId: node?.id ?? null, owner: node?.label ?? t("Workflow") };
    return (forms.get(name) ?? []).map((each) => ({ ...each, ...place, path: base + each.path }));
  });
}

export function useUnappliedTexts(designer: { dsl: Dsl; contract: Contract }): UnappliedText[] {
  const { texts } = usePendingTexts();
  return unappliedTexts(designer, texts);
}

import { useEffect, useRef } from "react";
import { type GraphNode, readGraph } from "../canvas/graph";
import { changedId } from "../canvas/names";
import { type Names, subjectOf } from "../designer/pickLists";
import { type Designer, isEditable, useDesigner } from "../designer/store";
import { Form } from "../fields/form";
import { inputSchema } from "../fields/InputForm";
import { named } from "../fields/Name";
import { focusIn } from "../fields/rows";
import { isWithin } from "../fields/schema";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Definition, Finding, PickLists } from "../shared/types";
import { Empty, Failure, Loading } from "../shared/ui";
import { NodePanel } from "./NodePanel";
import { homeOf } from "./unappliedText";
import { variablesAt, variablesAtEnd, variablesAtStart } from "./variables";
import { WorkflowPanel } from "./WorkflowPanel";
import "./properties.css";

/** Loads the definition that a node runs, whose inputs and outputs its form then offers. */
function useChild(node: GraphNode | undefined, catalog: PickLists | undefined) {
  const field = subjectOf(node?.type);
  const id =
    field?.[1]["x-names"] === "workflows" ? named(catalog, field[1], node?.config[field[0]])?.id : undefined;
  const { data, error, reload } = useLoad(
    async (signal) => (id ? api.get("workflow-def/get", { id }, signal) : undefined),
    [id],
  );
  return { child: data?.id === id ? data : undefined, error, reload };
}

function withInputsOf(child: Definition, catalog?: PickLists): PickLists {
  const schema = inputSchema(child.dsl.variables);
  const workflows = catalog?.workflows?.map((each) => (each.id === child.id ? { ...each, schema } : each));
  return { ...catalog, workflows: workflows ?? [] };
}

/**
 * Updates the node's index in a finding's path, as nodes may have been added or removed since the validation.
 */
const renumbered = (path: string, node?: GraphNode) =>
  node ? path.replace(/^nodes\[\d+\]/, `nodes[${node.index}]`) : path;

/** Puts the cursor in the field that a finding is about, or in the nearest that holds it. */
function goToField(form: HTMLElement, path: string) {
  const fields = [...form.querySelectorAll<HTMLElement>("[data-path]")];
  const field = fields.findLast((each) => isWithin(path, each.dataset.path ?? ""));
  if (!field) return form.querySelector(".properties-findings")?.setAttribute("open", "");
  for (let fold = field.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  focusIn(field);
  field.scrollIntoView({ block: "center" });
}

function findingsOf(node: GraphNode | undefined, all: Finding[]): Finding[] {
  if (!node) return all.filter((each) => !each.nodeId);
  const unnamed = node.id.startsWith("#");
  return all
    .filter((each) => (unnamed ? isWithin(each.path, `nodes[${node.index}]`) : each.nodeId === node.id))
    .map((each) => ({ ...each, path: renumbered(each.path, node) }));
}

/** Keeps a node selected when it is renamed, and when that is undone. */
function followRename(now: Designer, before: Designer) {
  if (now.dsl === before.dsl || now.selected !== before.selected || now.selected.length !== 1) return;
  const [was, is] = changedId(before.dsl, now.dsl, now.contract) ?? [];
  if (is && was === now.selected[0]) useDesigner.setState({ selected: [is] });
}

export function Properties({ names }: { names: Names }) {
  useEffect(() => useDesigner.subscribe(followRename), []);
  const dsl = useDesigner((state) => state.dsl);
  const contract = useDesigner((state) => state.contract);
  const selected = useDesigner((state) => state.selected);
  const verdict = useDesigner((state) => state.verdict);
  const readOnly = !useDesigner(isEditable);
  const graph = readGraph(dsl, contract);
  const nodes = selected.flatMap((id) => graph.nodes.get(id) ?? []);
  const [node] = nodes;
  const { child, ...loading } = useChild(node, names.data);
  const catalog = child ? withInputsOf(child, names.data) : names.data;
  const workflow = { dsl, graph, contract, catalog };

  const form = useRef<HTMLFieldSetElement>(null);
  const focusPath = useDesigner((state) => state.focusPath);
  useEffect(() => {
    if (focusPath === undefined || !form.current) return;
    goToField(form.current, renumbered(focusPath, node));
    useDesigner.setState({ focusPath: undefined });
  });

  function variables(scope?: string) {
    if (!node) return variablesAtStart(workflow, scope === "start");
    if (scope !== "child") return variablesAt(workflow, node, scope === "after");
    return child
      ? variablesAtEnd({ ...workflow, dsl: child.dsl, graph: readGraph(child.dsl, contract) })
      : [];
  }

  if (nodes.length > 1) {
    return (
      <div className="properties-many">
        <Empty icon="select_all" title={t("{count} nodes are selected", { count: nodes.length })}>
          <p>{t("Select just one to set it up.")}</p>
        </Empty>
      </div>
    );
  }
  if (node && !catalog && !names.error) return <Loading />;
  const findings = findingsOf(node, verdict ? [...verdict.errors, ...verdict.warnings] : []);
  return (
    <Form value={{ catalog, variables, findings, home: { ...homeOf(node), element: form }, readOnly }}>
      <Failure error={names.error} onRetry={names.reload} />
      <Failure error={loading.error} onRetry={loading.reload} />
      {/* By index, so that a node which is renamed keeps its form. */}
      <div className="properties" key={`${node?.index} ${node?.type?.type}`}>
        <fieldset ref={form} aria-label={t("Properties")} disabled={readOnly}>
          {node ? <NodePanel workflow={workflow} node={node} /> : <WorkflowPanel workflow={workflow} />}
        </fieldset>
      </div>
    </Form>
  );
}

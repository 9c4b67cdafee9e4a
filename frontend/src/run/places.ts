// A place is a step's path without its indexes, as `each/call/approve`. It names one node of one drawing.

import { blocksAround, type GraphNode, readGraph } from "../canvas/graph";
import { t } from "../shared/i18n";
import { textOf } from "../shared/json";
import { formatCount } from "../shared/status";
import type { Contract, Dsl, Execution, NodeCount, NodeMark, Progress } from "../shared/types";

/** The run's definition under "", and each sub-workflow that it pinned under `code` or `code@version`. */
export type Definitions = Record<string, Dsl>;

/** The run's own definition, or a sub-workflow's where one node calls it. */
export interface Drawing {
  within: string;
  label: string;
  dsl: Dsl;
}

export const placeOf = (path: string) => path.replace(/\[\d+\]#?|#undo$/g, "");

export function placeIn({ within, dsl }: Drawing, contract: Contract, id: string): string {
  const blocks = blocksAround(readGraph(dsl, contract), id).reverse();
  return [within, ...blocks, id].filter(Boolean).join("/");
}

export function calledBy({ config }: GraphNode, definitions: Definitions): Dsl | undefined {
  const reference = textOf(config.workflowId) + (config.version ? `@${config.version}` : "");
  return reference && Object.hasOwn(definitions, reference) ? definitions[reference] : undefined;
}

/**
 * Returns the drawings from the run's own down to the one with this place, and its node. A final `/` goes
 * inside it.
 */
export function locate(place: string, definitions: Definitions, contract: Contract) {
  const top: Drawing = { within: "", label: "", dsl: definitions[""] ?? {} };
  const trail = [top];
  let drawing = top;
  let node: GraphNode | undefined;
  const ids = place.split("/");
  for (const [at, id] of ids.entries()) {
    const called = node && calledBy(node, definitions);
    if (node && called) {
      drawing = { within: ids.slice(0, at).join("/"), label: node.label, dsl: called };
      trail.push(drawing);
      node = undefined;
    }
    // An agent's rounds and a loop's pauses are steps of no node, and are shown at the one around them.
    const member = readGraph(drawing.dsl, contract).nodes.get(id);
    if (member && member.parent?.block === node?.id) node = member;
  }
  return { trail, drawing, node };
}

export const stepsAt = ({ counts }: NodeCount) =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

export function marksOf(progress: Progress, within: string): Record<string, NodeMark> {
  const failedUndos = progress.remains?.nodes.filter((each) => each.undoFailed) ?? [];
  const stuck = new Set(failedUndos.map((each) => placeOf(each.path)));
  const mark = (tally: NodeCount): NodeMark => {
    const state = stateOf(tally, progress.execution);
    const { routes } = tally;
    if (!stuck.has(tally.place)) return { state, routes, note: noteOf(tally) };
    // One item of a loop may have failed, and the undo of another too.
    return state === "failure" ? { state, routes, note: t("Undo failed") } : { state: "undoFailed", routes };
  };
  return Object.fromEntries(
    progress.nodes.filter((each) => each.within === within).map((each) => [each.nodeId, mark(each)]),
  );
}

function stateOf({ state, rejected, timedOut }: NodeCount, { cancelled }: Execution): NodeMark["state"] {
  // A cancel closes every wait but those for a write in doubt.
  if (state === "waiting" && cancelled) return "doubt";
  if (state !== "success") return state;
  if (rejected > timedOut) return "rejected";
  return timedOut ? "timeout" : "success";
}

function noteOf(tally: NodeCount): string | undefined {
  const count = stepsAt(tally);
  const all = formatCount(count);
  const { success = 0, undone = 0, failure } = tally.counts;
  if (count === 1) return undefined;
  if (failure) return t("{failed} of {all} failed", { failed: formatCount(failure), all });
  if (tally.rejected) return t("{count} of {all} not approved", { count: formatCount(tally.rejected), all });
  if (tally.timedOut) return t("{count} of {all} timed out", { count: formatCount(tally.timedOut), all });
  return success + undone === count ? `×${all}` : `${formatCount(success + undone)}/${all}`;
}

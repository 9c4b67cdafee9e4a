// A place is a step's path without its indexes, as `each/call/approve`. It names one node of one drawing.

import { blocksAround, type GraphNode, readGraph } from "../canvas/graph";
import { t } from "../shared/i18n";
import { textOf } from "../shared/json";
import { formatCount } from "../shared/status";
import type { Contract, Dsl, NodeMark } from "../shared/types";
import type { NodeTally } from "./types";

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

/** The drawings from the run's own down to the one that has this place, and its node there. A `/` at its end goes inside. */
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

export const stepsAt = ({ counts }: NodeTally) =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

export function marksOf(tallies: NodeTally[], within: string): Record<string, NodeMark> {
  const mark = (tally: NodeTally): NodeMark => ({
    state: tally.state,
    routes: tally.routes,
    note: noteOf(tally),
  });
  return Object.fromEntries(
    tallies.filter((each) => each.within === within).map((each) => [each.nodeId, mark(each)]),
  );
}

function noteOf(tally: NodeTally): string | undefined {
  const all = stepsAt(tally);
  const { success = 0, undone = 0, failure } = tally.counts;
  if (all === 1) return tally.rejected ? t("Not approved") : undefined;
  if (failure) return t("{failed} of {all} failed", { failed: formatCount(failure), all: formatCount(all) });
  if (tally.rejected) return t("{count} not approved", { count: formatCount(tally.rejected) });
  return success + undone === all
    ? `×${formatCount(all)}`
    : `${formatCount(success + undone)}/${formatCount(all)}`;
}

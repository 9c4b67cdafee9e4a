import { t } from "../shared/i18n";
import type { NodeMark, TrialStep } from "../shared/types";

// Of a node's several steps, the canvas shows the state that most needs a look.
const URGENCY: NodeMark["state"][] = [
  undefined,
  "skipped",
  "success",
  "timeout",
  "rejected",
  "undone",
  "running",
  "waiting",
  "undoFailed",
  "failure",
];
const UNDO = "#undo";

/**
 * Tells whether a step is this definition's own. In a path a block has an index, and a sub-workflow has none.
 */
export function isOwn({ path }: { path: string }): boolean {
  return path
    .split("/")
    .slice(0, -1)
    .every((segment) => segment.endsWith("]"));
}

export function marksOf(steps: TrialStep[], running: boolean): Record<string, NodeMark> {
  const lastAttempts = new Map(steps.filter(isOwn).map((step) => [step.path, step]));
  const byNode = Map.groupBy(lastAttempts.values(), (step) => step.nodeId);
  return Object.fromEntries([...byNode].map(([nodeId, own]) => [nodeId, markOf(own, running)]));
}

function markOf(steps: TrialStep[], running: boolean): NodeMark {
  const states = new Set(steps.map((step) => stateOf(step, running)));
  const count = steps.filter((step) => !step.path.endsWith(UNDO)).length;
  const standIn = steps.some((step) => step.pinned)
    ? t("Pinned")
    : steps.some((step) => step.simulated) && t("Simulated");
  return {
    state: URGENCY.findLast((state) => states.has(state)),
    note: [count > 1 && `×${count}`, standIn].filter(Boolean).join(" ") || undefined,
    routes: [...new Set(steps.flatMap((step) => step.route ?? (step.verdict && !step.stopped ? "" : [])))],
  };
}

function stateOf({ status, wait, path, verdict }: TrialStep, running: boolean): NodeMark["state"] {
  if (status === "RUNNING") return running && !wait ? "running" : "waiting";
  if (status === "SUCCESS") return path.endsWith(UNDO) ? "undone" : (verdict ?? "success");
  if (status === "FAILURE") return path.endsWith(UNDO) ? "undoFailed" : "failure";
  return "skipped";
}

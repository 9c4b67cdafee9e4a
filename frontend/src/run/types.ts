// What the run view reads of the API's replies. /agent/docs has them whole.
import type { Json, JsonObject } from "../shared/json";
import type { Standing } from "../shared/status";

export type StepStatus = "RUNNING" | "SUCCESS" | "FAILURE" | "SKIPPED";
type NodeState = "running" | "waiting" | "success" | "failure" | "skipped" | "undone";
export type WaitKind = "confirm" | "approval" | "timer" | "event" | "in_doubt";
export type Verb = "query" | "run" | "cancel";

/** A cancel, or a gate that was rejected or timed out. */
export interface Stop {
  kind: "rejected" | "timeout" | "cancelled";
  text: string;
  comment: string;
  at: string;
  path: string | null;
}

/** The changes that a run has left in place, although it did not succeed. */
export interface Remains {
  headline: string;
  nodes: { path: string; text: string; undoFailed: boolean }[];
  unlisted: number;
}

export interface Execution extends Required<Standing> {
  id: number;
  workflowCode: string;
  workflowName: string;
  workflowDefId: number;
  workflowVersion: number;
  stop: Stop | null;
  errorCode: string | null;
  errorMsg: string | null;
  /** Only its progress, and what it asks of me, may be shown. */
  restricted: boolean;
  totalTokens: number;
  userName: string | null;
  headless: boolean;
  beginTime: string;
  endTime: string | null;
  durationMs: number | null;
}

export interface Decision {
  by?: string;
  at?: string;
  approved?: boolean;
  comment?: string;
  /** For an approval, the step of its process. */
  step?: string;
  timeout?: boolean;
  outcome?: "happened" | "repeat" | "failed";
  /** For `repeat`: a cancel or a failure may have come before it was sent. */
  sentAgain?: boolean;
  edits?: { path: string; before: Json; after: Json }[];
}

export interface Step {
  id: number;
  nodeId: string;
  nodeName: string;
  nodeType: string;
  path: string;
  toolId: string | null;
  status: StepStatus;
  attempt: number;
  input: Json;
  output: JsonObject | null;
  route: string | null;
  wait: WaitKind | null;
  /** For a SUCCESS: its wait ended without what it waited for. */
  verdict: "rejected" | "timeout" | null;
  answer: (Decision & { decisions?: Decision[] }) | null;
  logs: string[];
  warnings: string[];
  promptTokens: number;
  completionTokens: number;
  totalTokens: number;
  tokenSource: "PROVIDER" | "ESTIMATED" | null;
  errorCode: string | null;
  errorMsg: string | null;
  beginTime: string;
  durationMs: number | null;
}

export interface NodeTally {
  /** Its steps' paths without their indexes. */
  place: string;
  /** The place of the sub-workflow node that it is drawn in. Empty in the run's own definition. */
  within: string;
  nodeId: string;
  state: NodeState;
  counts: Partial<Record<NodeState, number>>;
  /** For a gate, how many of its successes ended in no approval. */
  rejected: number;
  /** For a gate or a wait for an event, how many of its successes were timeouts. */
  timedOut: number;
  routes: string[];
}

export interface OpenWait {
  id: number;
  kind: WaitKind;
  nodeName: string;
  path: string;
  dueAt: string | null;
  asked: string[];
  mine: boolean;
  taskId: number | null;
  tasks: { id: number; username: string }[];
  /** It is a gate whose assignees have all left. */
  stranded: boolean;
}

export interface Reassignment {
  id: number;
  nodeName: string;
  by: string;
  at: string;
  former: string[];
  assignees: string[];
  comment: string;
}

export interface Progress {
  seq: number;
  execution: Execution;
  nodes: NodeTally[];
  waits: OpenWait[];
  waitCount: number;
  reassignments: Reassignment[];
  refusals: Stop[];
  refusalCount: number;
  remains: Remains | null;
  cause: Step | null;
  planHash: string | null;
}

// What the panel reads of the sandbox's events.
import type { Step, WaitKind } from "../run/types";
import type { JsonObject } from "../shared/json";
import type { Standing } from "../shared/status";
import type { Manifest } from "../shared/types";

export interface TrialStep extends Step {
  simulated: boolean;
  pinned: boolean;
  /** It is a gate whose refusal ended its item, its branch or the trial. */
  stopped: boolean;
}

export interface Wait {
  kind: WaitKind;
  nodeName: string;
  path: string;
  message: string;
  manifest: Manifest | null;
  approveVar: string | null;
  editable: JsonObject;
}

export interface Change {
  path: string;
  nodeName: string;
  summary: string;
  detail: JsonObject;
  dryRun: { outcome: "PASSED" | "REJECTED" | "NOT_PROBED"; reason: string | null };
  undone: boolean;
}

export interface Ending extends Standing {
  type: "INTERRUPTED" | "DONE" | "ERROR";
  errorMsg?: string | null;
  failedAtNode?: string | null;
  state?: JsonObject;
  waits?: Wait[];
  unused?: string[];
  changes: Change[];
  changeCount: number;
  totalTokens: number;
}

export type NodeEvent = Omit<TrialStep, "id" | "nodeName" | "output" | "beginTime"> & {
  type: "NODE";
  seq: number;
  writes: JsonObject;
};

export type TrialEvent = { type: "META" } | NodeEvent | Ending;

// The parts of the API's replies that several pages read. /agent/docs has them whole.
import type { JsonObject } from "./json";

/** A definition as it is written. It may be unfinished or broken in any way. */
export type Dsl = JsonObject;

export interface Version {
  id: number;
  code: string;
  name: string;
  description: string;
  version: number;
  revision: number;
  status: "DRAFT" | "PUBLISHED" | "DISABLED";
  effective: boolean;
  source: "MANUAL" | "AUTO";
  triggerType: string | null;
  triggerKey: string | null;
  triggerNextFireAt: string | null;
  primaryFlag: boolean;
  updateTime: string;
}

export interface Definition extends Version {
  dsl: Dsl;
}

export interface Finding {
  rule: string;
  severity: "ERROR" | "WARNING";
  nodeId: string | null;
  /** From the top of the definition, as in `nodes[2].config.args`. */
  path: string;
  message: string;
  fix: string;
}

export interface Round {
  round: number;
  outcome: "STARTED" | "REJECTED" | "CALL_FAILED" | "ACCEPTED";
  message: string;
  errors: Finding[];
}

/** A run's. */
export type Status =
  | "CREATED"
  | "RUNNING"
  | "INTERRUPTED"
  | "SUCCEEDED"
  | "FAILED"
  | "REJECTED"
  | "CANCELLED"
  | "COMPENSATING"
  | "COMPENSATED"
  | "COMPENSATION_FAILED";

export interface Manifest {
  planHash: string | null;
  degraded: boolean;
  headline: string;
  riskLevel: "READ_ONLY" | "LOW" | "MEDIUM" | "HIGH" | "IRREVERSIBLE";
  changes: { nodeId: string; path: string; summary: string }[];
}

export interface Receipt {
  headline: string;
  total: number;
}

export interface Verdict {
  passed: boolean;
  errors: Finding[];
  warnings: Finding[];
  manifest: Manifest;
}

/** An entry of `node-io-contract`. */
export interface NodeType {
  type: string;
  title: string;
  description: string;
  /** A Material Symbol's name. */
  icon: string;
  /** The palette's heading, which also decides its colour. */
  group: "action" | "ai" | "logic" | "people" | "other";
  /** The JSON Schema of its config. */
  schema: JsonObject;
  /** The config that a new node starts with. */
  starter: JsonObject;
  /** The config key that lists its members: one list of ids, or a list of such lists. */
  block: { key: string; many: boolean } | null;
  /** Where its route keys stand in the config, with `*` for each item of a list. Empty unless it is a condition. */
  routes: string[][];
  /** What it writes: the variable that a config key names, or a name in which `{id}` is the node's id. */
  outputs: ({ key: string; default: string | null } | { keysOf: string } | { name: string })[];
}

export interface Contract {
  nodes: NodeType[];
  triggers: {
    type: string;
    title: string;
    description: string;
    schema: JsonObject;
    /** The schema of what it puts in the variable that each of these config keys names. */
    supplies: Record<string, JsonObject>;
  }[];
  /** The schemas of a node's own keys (retry and the like), a variable, and the settings. */
  node: JsonObject;
  variable: JsonObject;
  settings: JsonObject;
  /** The server's address, as it is given to other systems. */
  publicUrl: string;
}

/** What a canvas draws on a node. */
export interface NodeMark {
  state?:
    | "running"
    | "waiting"
    | "doubt"
    | "success"
    | "rejected"
    | "timeout"
    | "failure"
    | "skipped"
    | "undone"
    | "undoFailed";
  /** A few characters, such as `3/10` or `pinned`. */
  note?: string;
  findings?: Finding[];
  /** The routes that it has taken. */
  routes?: string[];
}

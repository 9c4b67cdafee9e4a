import type { Remains, Stop } from "../run/types";
import type { JsonObject } from "../shared/json";
import type { Standing } from "../shared/status";
import type { Definition, Dsl, Manifest, Round, Verdict } from "../shared/types";

export interface Agent {
  id: number;
  name: string;
  description: string;
}

export interface Conversation {
  id: number;
  title: string;
  pinned: boolean;
  agentDefId: number | null;
}

export interface Template {
  id: number;
  name: string;
  category: string;
  content: string;
  blanks: string[];
  cases: { id: number; title: string; content: string; expectedIntent: "CHAT" | "BUILD" }[];
}

export interface Reference {
  number: number;
  title: string;
  heading: string;
  source: string;
  url: string | null;
  text: string;
}

export interface Draft extends Verdict {
  defId: number;
  code: string;
  version: number;
  name: string;
  status: Definition["status"];
  dsl: Dsl;
  triggerType: string | null;
  executionId: number | null;
}

export interface Gate {
  id: number;
  executionId: number;
  kind: string;
  nodeId: string;
  nodeName: string;
  message: string;
  manifest: Manifest | null;
  editable: JsonObject;
  editableShown: JsonObject;
  state: "OPEN" | "APPROVED" | "REJECTED" | "CLOSED";
  answeredBy: string | null;
  comment: string;
  canAnswer: boolean;
}

export interface Run extends Standing {
  id: number;
  ended: boolean;
  stop: Stop | null;
  remains: Remains | null;
  waits: Gate[];
  forms: { name: string; url: string }[];
}

export interface Message {
  id: number;
  conversationId: number;
  role: "USER" | "ASSISTANT";
  status: "RUNNING" | "SUCCESS" | "FAILURE" | "CANCELLED";
  content: string;
  reasoning: string;
  references: Reference[];
  suggestions: string[];
  /** The reply is whole, and its suggestions are still to come. */
  suggesting?: boolean;
  warnings: string[];
  errorMsg?: string | null;
  draft?: Draft | null;
  executionId?: number | null;
  execution?: Run | null;
  /** Only while it is streamed to this page. */
  rounds?: Round[];
}

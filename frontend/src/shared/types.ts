// Short names for the API's types, and the types that several pages add to them.
import type { JsonObject } from "./json";
import type { Component, EventOf, ReplyOf } from "./openapi";

/** A definition as it is written. It may be unfinished or broken in any way. */
export type Dsl = JsonObject;

// Definitions
export type Version = Component<"DefinitionSummary">;
export type Definition = ReplyOf<"get", "workflow-def/get">;
export type Validation = Component<"ValidationReply">;
export type Finding = Validation["errors"][number];
export type Manifest = Validation["manifest"];
export type Contract = Component<"Contract">;
export type NodeType = Component<"NodeTypeEntry">;
export type PickListEntry = Component<"PickListEntry">;
export type PickLists = ReplyOf<"get", "workflow-def/name-catalog">;

// Runs
export type Progress = Component<"Progress">;
export type Execution = Progress["execution"];
export type Status = Execution["status"];
export type StopReason = Component<"StopReason">;
export type NodeCount = Component<"NodeCount">;
export type OpenWait = Component<"OpenWait">;
export type Reassignment = Progress["reassignments"][number];
export type Step = ReplyOf<"get", "workflow/node-trace/list">["list"][number];
export type StepStatus = Step["status"];
export type Decision = Component<"StepDecision">;
export type Receipt = ReplyOf<"get", "workflow/execution/receipt">;
export type Verb = Component<"RunPageProps">["may"][number];

// Trials
export type TrialNodeEvent = Component<"TrialNodeEvent">;
export type TrialEnd = Component<"TrialEndEvent">;
export type TrialChange = Component<"TrialChange">;
export type TrialWait = Component<"TrialWait">;

/** A trial's event for a node, in the form of a run's step. */
export type TrialStep = Omit<TrialNodeEvent, "writes"> & Step;

// The planner and the chat
export type Draft = ReplyOf<"get", "planner/workflow-draft">;
export type Round = Pick<Component<"ChatPlanningEvent">, "round" | "outcome" | "message" | "errors">;
export type ChatEvent = EventOf<"assistant/send-stream">;
export type Agent = Component<"ChatAgent">;
export type Conversation = ReplyOf<"get", "assistant/conversation/get">;
export type Template = ReplyOf<"get", "prompt-template/get">;
export type StoredMessage = ReplyOf<"get", "assistant/message/list">["list"][number];
export type Reference = StoredMessage["references"][number];
export type ChatRun = NonNullable<StoredMessage["execution"]>;
export type Gate = ChatRun["waits"][number];

/** A message of the transcript. One that is still being streamed has only some of its stored fields. */
export type Message = Partial<StoredMessage> &
  Pick<
    StoredMessage,
    | "id"
    | "conversationId"
    | "role"
    | "status"
    | "content"
    | "reasoning"
    | "references"
    | "suggestions"
    | "warnings"
  > & { rounds?: Round[] };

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

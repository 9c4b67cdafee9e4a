import { createRef } from "react";
import { create } from "zustand";
import { type GraphNode, readGraph } from "../canvas/graph";
import { useDesigner } from "../designer/store";
import { requireAllApplied } from "../designer/UnappliedTexts";
import { requireReadable } from "../fields/InputForm";
import { pendingIn } from "../fields/pendingText";
import { isAbort, stream } from "../shared/api";
import { t } from "../shared/i18n";
import { isObject, type Json, type JsonObject, listOf, objectOf, stringify } from "../shared/json";
import { readJson } from "../shared/jsonText";
import type { Dsl, TrialEnd, TrialNodeEvent, TrialStep } from "../shared/types";
import { isOwn, marksOf } from "./marks";
import { type Entered, loadPayloadForm, NOTHING_ENTERED, readInput } from "./payload";

const REDRAW_MS = 250;

export type MockKind = "answers" | "pinned";

/**
 * The trial's state, which outlives the panel. Mocks are JSON text, by node id or step path, so half-typed
 * ones are kept.
 */
interface Trial extends Entered, Record<MockKind, Record<string, string>> {
  /** The definition that was last tried. */
  of?: Dsl;
  steps: TrialStep[];
  ending?: TrialEnd;
  error?: Error;
  /** Set while a trial runs. */
  control?: AbortController;
}

export const useTrial = create<Trial>(() => ({ ...NOTHING_ENTERED, answers: {}, pinned: {}, steps: [] }));

export const INPUT_FORM = "trial";

export const inputForm = createRef<HTMLDivElement>();

/** Opens the panel, and starts at once unless it has questions to show first. */
export function begin() {
  const asks = useDesigner.getState().panel !== "try" && hasOpenQuestions();
  useDesigner.setState({ panel: "try", selected: [] });
  if (asks) clear();
  else start();
}

function hasOpenQuestions(): boolean {
  const { dsl } = useDesigner.getState();
  const { input, of } = useTrial.getState();
  if (pendingIn(INPUT_FORM).length) return true;
  // A trigger's runs have no input but its payload, which is asked for once.
  if (isObject(dsl.trigger)) return dsl.trigger.type !== objectOf(of?.trigger).type;
  return listOf(dsl.variables)
    .filter(isObject)
    .some((each) => each.required && !Object.hasOwn(input, String(each.key)));
}

export async function start() {
  clear();
  const { definition, dsl, contract } = useDesigner.getState();
  const { nodes } = readGraph(dsl, contract);
  const control = new AbortController();
  const steps = new Map<string, TrialStep>();
  let timer: number | undefined;
  const show = (news: Partial<Trial> = {}) => {
    clearTimeout(timer);
    timer = undefined;
    if (useTrial.getState().control !== control) return;
    useTrial.setState({ steps: [...steps.values()], ...news });
    useDesigner.setState({ marks: marksOf(useTrial.getState().steps, !("control" in news)) });
  };
  useTrial.setState({ control, of: dsl });
  try {
    requireAllApplied();
    requireReadable(inputForm.current);
    const payload = await loadPayloadForm(definition.code, dsl.trigger, control.signal);
    const input = readInput({ variables: dsl.variables, payload }, useTrial.getState());
    const body = { dsl, input, answers: read("answers"), pinned: read("pinned") };
    for await (const event of stream("workflow-def/sandbox-stream", body, control.signal)) {
      if (event.type === "META") continue;
      if (event.type !== "NODE") return show({ ending: event, control: undefined });
      const key = `${event.path} ${event.attempt}`;
      steps.set(key, asStep(event, steps.get(key), isOwn(event) ? nodes.get(event.nodeId) : undefined));
      timer ??= setTimeout(show, REDRAW_MS);
    }
    throw new Error(t("The trial broke off before its end. Start it again."));
  } catch (error) {
    for (const [key, step] of steps)
      if (step.status === "RUNNING") steps.set(key, { ...step, status: "SKIPPED" });
    show({ error: isAbort(error) ? undefined : (error as Error), control: undefined });
  }
}

export function clear() {
  useTrial.getState().control?.abort();
  useTrial.setState({ steps: [], of: undefined, ending: undefined, error: undefined, control: undefined });
  useDesigner.setState({ marks: {} });
}

/** Sets a step's mocked answer or output. Without text, it removes that mock. */
export function setMock(kind: MockKind, key: string, text?: string) {
  const { [key]: _old, ...others } = useTrial.getState()[kind];
  useTrial.setState({ [kind]: text === undefined ? others : { ...useTrial.getState()[kind], [key]: text } });
}

/** Answers a wait. A trial cannot be resumed, so it starts over with one answer more. */
export function answer(key: string, value: Json) {
  setMock("answers", key, stringify(value));
  start();
}

/**
 * Mocks a step with its last result: its route, the value of its lone output variable, or else all its
 * variables.
 */
export function pin(step: TrialStep, node?: GraphNode) {
  const written = Object.values(step.output ?? {});
  const lone = written.length === 1 && node?.type?.outputs.some((output) => "key" in output);
  setMock("pinned", step.path, stringify(step.route ?? (lone ? written[0] : step.output), 2));
}

function read(kind: MockKind): JsonObject {
  const values = Object.entries(useTrial.getState()[kind]).map(([key, text]) => {
    try {
      return [key, readJson(text)];
    } catch (error) {
      throw new Error(`${key}: ${(error as Error).message}`);
    }
  });
  return Object.fromEntries(values);
}

/**
 * Turns an event into a step. A block or a wait has two events, as it opens and as it ends, which are merged.
 */
function asStep(event: TrialNodeEvent, opened?: TrialStep, node?: GraphNode): TrialStep {
  return {
    ...event,
    id: opened?.id ?? event.seq,
    nodeName: node?.label ?? event.nodeId,
    input: event.input ?? opened?.input ?? null,
    output: event.writes,
    parentNodeId: null,
    endTime: null,
    beginTime: opened?.beginTime ?? new Date(Date.now() - (event.durationMs ?? 0)).toISOString(),
  };
}

import { create } from "zustand";
import { api, hasCode, isCutOff, isInDoubt } from "../shared/api";
import { onceBack } from "../shared/connection";
import type { Definition, Dsl } from "../shared/types";
import { isUnsaved, useDesigner } from "./store";
import { buildOn, noteSaved, pollStoredVersion, useStoredVersion } from "./storedVersion";
import { requireAllApplied } from "./UnappliedTexts";

// Giving up early is safe: the revision keeps a save that arrives late from replacing a newer one.
const SILENCE_MS = 15_000;
const OVERTAKEN = ["WORKFLOW_DEF_REVISION_CONFLICT", "WORKFLOW_DEF_STATE_INVALID", "WORKFLOW_DEF_NOT_FOUND"];

export const useSaving = create<{ busy: boolean; error?: Error }>(() => ({ busy: false }));

// A save that got no reply may later be found stored, and has then not failed.
useDesigner.subscribe((now, before) => {
  const found = before.inDoubt?.length && !isUnsaved(now);
  if (found && isInDoubt(useSaving.getState().error)) useSaving.setState({ error: undefined });
});

let running: Promise<boolean> | undefined;

/**
 * Saves the draft, and returns whether the stored version is now what the page shows. If not, the page says
 * why.
 */
export async function save(): Promise<boolean> {
  // Each save needs the revision of the one before, and shares its failure.
  if (running) return (await running) && save();
  running = attempt().finally(() => {
    running = undefined;
  });
  return running;
}

async function attempt(): Promise<boolean> {
  useSaving.setState({ busy: true, error: undefined });
  try {
    await (isUnsaved(useDesigner.getState()) ? send() : pollStoredVersion());
    const { theirs, deleted } = useStoredVersion.getState();
    useStoredVersion.setState({ comparing: Boolean(theirs) });
    if (theirs || deleted) return false;
    if (useDesigner.getState().json?.error) useDesigner.setState({ panel: "json" });
    requireAllApplied();
    return true;
  } catch (error) {
    if (isCutOff(error)) onceBack(save);
    useSaving.setState({ error: error as Error });
    return false;
  } finally {
    useSaving.setState({ busy: false });
  }
}

/**
 * Returns the definition to send. Text that was typed or imported goes as it is, so that its `1.0` stays
 * `1.0`.
 */
export function written(): Dsl | string {
  const { dsl, json } = useDesigner.getState();
  return json?.of === dsl && !json.error ? json.text : dsl;
}

async function send() {
  const { definition, dsl, inDoubt } = useDesigner.getState();
  const { id, revision } = definition;
  useDesigner.setState({ inDoubt: inDoubt.includes(dsl) ? inDoubt : [...inDoubt, dsl] });
  try {
    const edit = { id, revision, dsl: written(), spelledLike: id };
    noteSaved(dsl, await api.put("workflow-def/update", edit, SILENCE_MS));
  } catch (error) {
    if (hasCode(error, ...OVERTAKEN)) return sendAgainIfOwn();
    // A poll of the stored version has settled this save while its reply was awaited.
    const settled = useDesigner.getState().definition.revision !== revision;
    if (settled && isInDoubt(error)) return;
    if (!settled && !isInDoubt(error)) useDesigner.setState({ inDoubt });
    throw error;
  }
}

/** Saves again if the revision that came first is this tab's own, whose reply was lost. */
async function sendAgainIfOwn(): Promise<void> {
  await pollStoredVersion();
  const { theirs, deleted } = useStoredVersion.getState();
  if (!theirs && !deleted && isUnsaved(useDesigner.getState())) await send();
}

export function overwrite(theirs: Definition) {
  buildOn(theirs);
  save();
}

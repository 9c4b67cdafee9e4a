// Keeps track of the stored version, which other tabs and other members save, publish and delete too.
import { useEffect } from "react";
import { create } from "zustand";
import { discard } from "../fields/pendingText";
import { unappliedTexts } from "../properties/unappliedText";
import { api, hasCode } from "../shared/api";
import { useConnection } from "../shared/connection";
import { objectOf } from "../shared/json";
import type { Definition, Dsl } from "../shared/types";
import { isEditable, isSame, noteVersion, useDesigner } from "./store";
import { hasUnappliedText } from "./UnappliedTexts";

const LOOK_EVERY_MS = 5000;

interface StoredVersionState {
  /** The stored version, if someone else saved it or it can no longer take this tab's edits. */
  theirs?: Definition;
  /** Whether the dialog that offers the choice between the two is open. */
  comparing?: boolean;
  deleted?: boolean;
}

export const useStoredVersion = create<StoredVersionState>(() => ({}));

/** Polls the stored version at intervals, and when the window regains the focus. */
export function useStoredVersionPolling() {
  useEffect(() => {
    let looking = false;
    async function glance() {
      const { lost, loggedOut } = useConnection.getState();
      if (looking || lost || loggedOut || document.hidden || useStoredVersion.getState().deleted) return;
      looking = true;
      // The page tells of a lost connection or login by itself, and the next poll follows shortly.
      await pollStoredVersion().catch(() => {});
      looking = false;
    }
    const timer = setInterval(glance, LOOK_EVERY_MS);
    addEventListener("focus", glance);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", glance);
    };
  }, []);
}

/** Reads the stored version, and either builds on it or records it as someone else's. */
export async function pollStoredVersion() {
  const { definition, may } = useDesigner.getState();
  if (!may.includes("query")) return;
  const { id, revision, dsl } = useStoredVersion.getState().theirs ?? definition;
  try {
    const summary = await api.get("workflow-def/summary", { id });
    const stored =
      summary.revision === revision ? { ...summary, dsl } : await api.get("workflow-def/get", { id });
    useStoredVersion.setState({ deleted: false });
    // A save or a publication that has ended meanwhile is newer than this reply.
    if (useDesigner.getState().definition === definition) reconcile(stored);
  } catch (error) {
    if (!hasCode(error, "WORKFLOW_DEF_NOT_FOUND")) throw error;
    useStoredVersion.setState({ deleted: true, theirs: undefined });
  }
}

function reconcile(stored: Definition) {
  const state = useDesigner.getState();
  const { definition, dsl, inDoubt } = state;
  if (stored.revision === definition.revision && stored.status === definition.status) {
    if (!isSame({ ...definition, ...stored, dsl: null }, { ...definition, dsl: null })) noteVersion(stored);
  } else if (!isEditable(state)) {
    loadStoredVersion(stored);
  } else if (stored.status !== "DRAFT") {
    if (isSame(stored.dsl, dsl) && !hasUnappliedText()) loadStoredVersion(stored);
    else useStoredVersion.setState({ theirs: stored });
  } else {
    const sent = inDoubt.findLast((each) => isStoredAs(each, stored.dsl));
    if (sent) noteSaved(sent, stored);
    else if ([definition.dsl, dsl].some((each) => isSame(each, stored.dsl))) buildOn(stored);
    else useStoredVersion.setState({ theirs: stored });
  }
}

/** Tells whether a sent definition is the stored one. The server only swaps a webhook's secret for a name. */
function isStoredAs(sent: Dsl, stored: Dsl): boolean {
  const withoutSecret = (dsl: Dsl) => {
    const trigger = objectOf(dsl.trigger);
    const { secret: _value, secretName: _name, ...config } = objectOf(trigger.config);
    return { ...dsl, trigger: { ...trigger, config } };
  };
  const hadSecret = "secret" in objectOf(objectOf(sent.trigger).config);
  return hadSecret ? isSame(withoutSecret(sent), withoutSecret(stored)) : isSame(sent, stored);
}

/** Records that a save of this tab is stored, and shows what the server changed unless editing has gone on. */
export function noteSaved(sent: Dsl, stored: Definition) {
  const asSent = isSame(stored.dsl, sent);
  const definition = asSent ? { ...stored, dsl: sent } : stored;
  const { dsl } = useDesigner.getState();
  buildOn(definition, dsl === sent ? definition.dsl : dsl);
}

/** Makes a later revision the one that the next save replaces. No earlier save can be stored after it. */
export function buildOn(stored: Definition, dsl = useDesigner.getState().dsl) {
  useDesigner.setState({ definition: stored, dsl, inDoubt: [] });
  useStoredVersion.setState({ theirs: undefined, comparing: false, deleted: false });
}

/** Puts the stored version on the canvas. While it is a draft, undo brings one's own edits back. */
export function loadStoredVersion(stored: Definition) {
  const state = useDesigner.getState();
  const editable = isEditable({ ...state, definition: stored });
  if (!editable) for (const { id } of unappliedTexts(state)) discard(id);
  buildOn(stored);
  useDesigner.setState({
    dsl: stored.dsl,
    past: editable ? [...state.past, state.dsl] : [],
    future: [],
    typing: undefined,
    json: editable ? state.json : undefined,
  });
}

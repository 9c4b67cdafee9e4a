import { create } from "zustand";
import { api, hasCode } from "../shared/api";
import { onceBack } from "../shared/connection";
import { goTo } from "../shared/hooks";
import { t } from "../shared/i18n";
import { stringify } from "../shared/json";
import type { Definition, Dsl } from "../shared/types";
import { isUnsaved, useDesigner } from "./store";

/** `theirs` is what someone else saved or published first. */
export const useSaving = create<{ busy: boolean; error?: Error; theirs?: Definition }>(() => ({
  busy: false,
}));

let last = Promise.resolve(true);
let leaving = false;

/** Whether all that was edited is now stored. Saves queue up, as each needs the revision of the one before. */
export function save(): Promise<boolean> {
  last = last.then(async () => {
    useSaving.setState({ busy: true, error: undefined });
    try {
      if (isUnsaved(useDesigner.getState()) && !(await send())) return false;
      refuseBrokenText();
      return true;
    } catch (error) {
      if (hasCode(error, "OFFLINE")) onceBack(save);
      useSaving.setState({ error: error as Error });
      return false;
    } finally {
      useSaving.setState({ busy: false });
    }
  });
  return last;
}

function refuseBrokenText() {
  if (!useDesigner.getState().json?.error) return;
  useDesigner.setState({ panel: "json" });
  throw new Error(t("The JSON text has a mistake, so it was not saved. Mend it, or discard it."));
}

/** Text that was typed or imported goes as it is, so that its `1.0` stays one. */
function written(): Dsl | string {
  const { dsl, json } = useDesigner.getState();
  return json?.of === dsl && !json.error ? json.text : dsl;
}

async function send(): Promise<boolean> {
  const { definition, dsl } = useDesigner.getState();
  const { id, revision } = definition;
  let stored: Definition;
  try {
    stored = await api.put<Definition>("workflow-def/update", {
      id,
      revision,
      dsl: written(),
      spelledLike: id,
    });
  } catch (error) {
    if (!hasCode(error, "WORKFLOW_DEF_REVISION_CONFLICT", "WORKFLOW_DEF_STATE_INVALID")) throw error;
    stored = await api.get<Definition>("workflow-def/get", { id });
    // If they are equal it is no conflict, but an earlier save whose reply was lost.
    if (stringify(stored.dsl) !== stringify(dsl)) {
      useSaving.setState({ theirs: stored });
      return false;
    }
  }
  // The server changes one thing: it moves a webhook's secret to the store.
  const changed = stringify(stored.dsl) !== stringify(dsl);
  useDesigner.setState((now) => ({
    definition: changed ? stored : { ...stored, dsl },
    dsl: changed && now.dsl === dsl ? stored.dsl : now.dsl,
  }));
  return true;
}

export function overwrite(theirs: Definition) {
  useDesigner.setState({ definition: theirs });
  useSaving.setState({ theirs: undefined });
  save();
}

/** While it is a draft, undo brings one's own edits back. */
export function take(theirs: Definition) {
  useDesigner.setState(({ dsl, past }) => ({
    definition: theirs,
    dsl: theirs.dsl,
    past: theirs.status === "DRAFT" ? [...past, dsl] : [],
    future: [],
    typing: undefined,
  }));
  useSaving.setState({ theirs: undefined });
}

export async function saveAsNewDraft() {
  refuseBrokenText();
  const { definition, dsl } = useDesigner.getState();
  const { id, code, name, description } = definition;
  const kept = {
    spelledLike: hasCode(useSaving.getState().error, "WORKFLOW_DEF_NOT_FOUND") ? undefined : id,
    name: dsl.name === definition.dsl.name ? name : undefined,
    description: dsl.description === definition.dsl.description ? description : undefined,
  };
  await leave(
    `/designer/${await api.post<number>("workflow-def/create", { dsl: written(), code, ...kept })}`,
  );
}

/** Without asking about unsaved edits. */
export function leave(address: string): Promise<void> {
  leaving = true;
  return goTo(address);
}

export function askBeforeLeaving(event: BeforeUnloadEvent) {
  const state = useDesigner.getState();
  if (!leaving && (isUnsaved(state) || state.json?.error)) event.preventDefault();
  leaving = false;
}

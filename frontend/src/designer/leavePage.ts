// Leaves the designer's page, without ever dropping work unasked.
import { api } from "../shared/api";
import { sendOnce } from "../shared/definitions";
import { goTo } from "../shared/hooks";
import { written } from "./saving";
import { isUnsaved, useDesigner } from "./store";
import { useStoredVersion } from "./storedVersion";
import { hasUnappliedText, requireAllApplied } from "./UnappliedTexts";

let leaving = false;

/**
 * Tells whether this tab holds the only copy of something. Saved edits count once they are overwritten or
 * deleted.
 */
export function holdsWork(): boolean {
  const state = useDesigner.getState();
  const { theirs, deleted } = useStoredVersion.getState();
  return isUnsaved(state) || hasUnappliedText() || (Boolean(theirs || deleted) && state.past.length > 0);
}

export function askBeforeLeaving(event: BeforeUnloadEvent) {
  if (!leaving && holdsWork()) event.preventDefault();
  leaving = false;
}

/** Goes to the address that `action` gives. The browser asks only about edits that were made meanwhile. */
export async function leaveAfter(action: () => Promise<string>) {
  const { dsl } = useDesigner.getState();
  const address = await action();
  if (useDesigner.getState().dsl !== dsl) return location.assign(address);
  leaving = true;
  await goTo(address);
}

/** Opens the draft that a route makes. */
export function openDraft(what: unknown, make: (idempotencyKey: string) => Promise<number>): Promise<void> {
  return leaveAfter(async () => `/designer/${await sendOnce(what, make)}`);
}

export async function saveAsNewDraft() {
  requireAllApplied();
  const { definition, dsl } = useDesigner.getState();
  const { id, code, name, description } = definition;
  const draft = {
    dsl: written(),
    code,
    spelledLike: useStoredVersion.getState().deleted ? undefined : id,
    name: dsl.name === definition.dsl.name ? name : undefined,
    description: dsl.description === definition.dsl.description ? description : undefined,
  };
  await openDraft(dsl, (idempotencyKey) => api.post("workflow-def/create", { ...draft, idempotencyKey }));
}

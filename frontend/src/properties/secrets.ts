// A webhook's secret. Saving takes it out of the definition for good, but its sender has yet to be given it.
import { useDesigner } from "../designer/store";
import { randomKey } from "../shared/definitions";
import { type JsonObject, objectOf, textOf } from "../shared/json";
import type { Dsl } from "../shared/types";

/** The secrets that were saved from this page, by the names that they were stored under. */
const saved = new Map<string, string>();

const configOf = (dsl?: Dsl) => objectOf(objectOf(dsl?.trigger).config);

useDesigner.subscribe((now, before) => {
  const [{ secret }, stored] = [configOf(before.dsl), configOf(now.dsl)];
  // Edits, undo and taking someone else's draft all change the history, and a save does not.
  const isSave = now.past === before.past && now.dsl !== before.dsl;
  if (isSave && textOf(secret).trim() && !stored.secret)
    saved.set(textOf(stored.secretName), textOf(secret).trim());
});

/** Returns the webhook's secret, if it was entered on this page. */
export function knownSecret({ secret, secretName }: JsonObject): string | undefined {
  return textOf(secret).trim() || saved.get(textOf(secretName));
}

/**
 * Returns 48 random hex digits. They are also the base64 that Standard Webhooks needs, so they suit any
 * `authType`.
 */
export function newSecret(): string {
  return `whsec_${randomKey(24)}`;
}

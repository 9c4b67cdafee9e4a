// The payload that a person gives a run or a trial in its trigger's place.

import { api } from "../shared/api";
import { t } from "../shared/i18n";
import { isObject, type Json, type JsonObject, listOf, objectOf, stringify } from "../shared/json";
import { readJson } from "../shared/jsonText";
import type { Component } from "../shared/openapi";

export type PayloadField = Component<"PayloadField">;
export type PayloadForm = Component<"PayloadForm">;

/** The declarations from which the form for a run's input is built. */
export interface Questions {
  /** A definition's `variables`, as they are written. */
  variables: Json | undefined;
  payload: PayloadForm | null;
}

/**
 * The entered input. A payload is kept as text, by `placeOf` its field, so that a half-typed one survives.
 */
export interface Entered {
  input: JsonObject;
  texts: Record<string, string>;
}

export const NOTHING_ENTERED: Entered = { input: {}, texts: {} };

/** Loads the form for a trigger's payload. Returns null for a workflow without a trigger. */
export async function loadPayloadForm(code: string, trigger: Json | undefined, signal?: AbortSignal) {
  return isObject(trigger) ? api.post("workflow/payload-form", { code, trigger }, {}, signal) : null;
}

export function placeOf({ payload }: Questions, field: PayloadField): string {
  return `${payload?.triggerType} ${field.key}`;
}

export function labelOf({ key, isText }: PayloadField): string {
  if (key === "headersVar") return t("The request's headers");
  return isText ? t("The message") : t("The trigger's payload");
}

export function spelled(field: PayloadField, value: Json): string {
  return field.isText && typeof value === "string" ? value : stringify(value, 2);
}

/** Returns what was typed into a field, or else its variable's default, or else the example. */
export function textIn(field: PayloadField, questions: Questions, { texts }: Entered): string {
  const declared = listOf(questions.variables).find((each) => objectOf(each).key === field.variable);
  return texts[placeOf(questions, field)] ?? spelled(field, objectOf(declared).default ?? field.example);
}

/** Returns the text of every field as it is shown. */
export function shownTexts(questions: Questions, entered: Entered): Entered["texts"] {
  const fields = questions.payload?.fields ?? [];
  return Object.fromEntries(
    fields.map((each) => [placeOf(questions, each), textIn(each, questions, entered)]),
  );
}

/** Returns the run's input. An emptied payload is left out, and one that cannot be read throws. */
export function readInput(questions: Questions, entered: Entered): JsonObject {
  const given = (questions.payload?.fields ?? []).flatMap((field): [string, Json][] => {
    const text = textIn(field, questions, entered);
    try {
      return text.trim() ? [[field.variable, field.isText ? text : readJson(text)]] : [];
    } catch (error) {
      throw new Error(`${labelOf(field)}: ${(error as Error).message}`);
    }
  });
  const twice = given.find(([name]) => Object.hasOwn(entered.input, name));
  if (twice) throw new Error(t("{name} is given twice. Remove the field of that name.", { name: twice[0] }));
  return { ...entered.input, ...Object.fromEntries(given) };
}

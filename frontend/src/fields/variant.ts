// Decides a field's current variant: the one that was chosen, or else the one that its value or text
// suggests.
import { use, useState } from "react";
import type { Json } from "../shared/json";
import { Form, type Slot } from "./form";
import { asJson, converted, fit, isBlank, isNumber, type Kind, type Variant } from "./kinds";
import { literalOf } from "./literals";
import { discard, useHasPendingText, usePendingValue } from "./pendingText";

/** The conversions that a field applies to its text. */
export interface Reading {
  /** `true`, `12` and `{"id": 7}` stand for those values. */
  literals: boolean;
  /** A date and time is in the member's zone. */
  moments: boolean;
  /** A date alone is the start of that day there. */
  days: boolean;
  /** False while the member wants their text as it stands. */
  isOn: boolean;
  turn: (on: boolean) => void;
}

/** In place of a variant's key: the text that is being typed decides. */
const BY_TEXT = "by text";

export function useVariant(variants: Variant[], slot: Slot) {
  const { schema, value, path, prefer } = slot;
  const { zoned } = use(Form);
  const pending = usePendingValue(path);
  const holdsText = useHasPendingText(path);
  // Digits that were stored as text, such as a postcode, stay text when they are edited.
  const isCode = typeof value === "string" && isNumber(literalOf(value));
  const [chosen, choose] = useState<string | undefined>(pending?.control ?? (isCode ? "string" : undefined));
  const find = (kind?: string) => variants.find((each) => each.kind === kind);
  const variant = pending ? (find(pending.control) ?? asJson(schema)) : current(variants, slot, chosen);

  const isPartHeld = holdsText && ["array", "object", "schema"].includes(variant.kind);

  const literals = prefer !== "string" && ["string", "array", "object"].every(find);
  const days = schema.format === "date-time";
  const moments = Boolean(find("string") && (zoned || schema["x-zoned"] || days));
  const typed: Kind[] = literals ? ["string", "number"] : moments ? ["string"] : [];
  const isOn = chosen ? chosen === BY_TEXT && typed.length > 0 : typed.includes(variant.kind);
  const reading: Reading = { literals, moments, days, isOn, turn: (on) => choose(on ? BY_TEXT : "string") };

  return {
    variant,
    reading,
    /**
     * The variants on offer. Only Text can take over pending text, and none can if a part of the value has
     * some.
     */
    offered: variants.filter(
      (each) => each.key === variant.key || (pending ? each.kind === "string" : !isPartHeld),
    ),
    /** Keeps the control as it is, whatever its value becomes. */
    keep: () => choose(isOn ? BY_TEXT : variant.key),
    change(to: Variant) {
      choose(to.key);
      const next = pending ? pending.text : converted(value, to);
      if (pending) discard(pending.id);
      if (next !== value) slot.onChange(next);
    },
  };
}

function current(variants: Variant[], { schema, value, prefer }: Slot, chosen?: string): Variant {
  const all = [...variants, ...(variants.some(({ kind }) => kind === "json") ? [] : [asJson(schema)])];
  const best = (value: Json) =>
    all.reduce((one, other) => (fit(other, value) > fit(one, value) ? other : one));
  const kept = variants.find(({ key }) => key === chosen);
  if (kept && (isBlank(value) ? kept.kind !== "null" || value === null : fit(kept, value))) return kept;
  if (!isBlank(value) || (value === null && variants.some(({ kind }) => kind === "null"))) return best(value);
  if (schema.default != null) return best(schema.default);
  return variants.find(({ kind }) => kind === prefer) ?? variants[0] ?? asJson(schema);
}

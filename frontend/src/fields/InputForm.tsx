import type { Ref } from "react";
import { t } from "../shared/i18n";
import { isObject, type Json, type JsonObject, listOf } from "../shared/json";
import { asText } from "./kinds";
import { focusIn } from "./rows";
import { SchemaForm } from "./SchemaForm";

interface Props {
  ref?: Ref<HTMLDivElement>;
  name?: string;
  /** A definition's `variables`, as they are written. */
  variables: Json | undefined;
  value: JsonObject;
  onChange: (value: JsonObject) => void;
}

/** Returns the JSON Schema of the input that these variables declare. */
export function inputSchema(variables: Json | undefined): JsonObject {
  const declared = listOf(variables)
    .filter(isObject)
    .filter(({ key }) => key && typeof key === "string");
  const properties = declared.map(({ key, type, merge, description, default: usual }) => {
    const merged = merge === "append" ? "array" : merge === "merge" ? "object" : undefined;
    const known = { title: key, type: type ?? merged, description: asText(description), default: usual };
    return [key, Object.fromEntries(Object.entries(known).filter(([, each]) => each != null))];
  });
  return {
    properties: Object.fromEntries(properties),
    required: declared.filter((each) => each.required === true).map(({ key }) => asText(key)),
    additionalProperties: {},
  };
}

/** Edits a run's input, which may hold more than is declared. */
export function InputForm({ ref, name, variables, value, onChange }: Props) {
  return (
    <SchemaForm
      ref={ref}
      name={name}
      schema={inputSchema(variables)}
      value={value}
      onChange={(next) => onChange(next)}
    />
  );
}

/** Throws if the form holds text that cannot be parsed, since a run would start without that value. */
export function requireReadable(form: Element | null) {
  const problem = form?.querySelector(".errorlist");
  if (!problem) return;
  focusIn(problem.closest(".form-field"));
  throw new Error(t("One of the values cannot be read. Mend it first."));
}

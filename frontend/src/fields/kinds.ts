// The variants that a field's value may take. Each has its own control.
import { t } from "../shared/i18n";
import { isObject, type Json, parse, stringify } from "../shared/json";
import { itemsOf, propertiesOf, type Schema } from "./schema";

type Plain = "string" | "number" | "boolean" | "array" | "object" | "null";
export type Kind = Plain | "choice" | "name" | "duration" | "schema" | "variable" | "json";

export interface Variant {
  kind: Kind;
  schema: Schema;
  /** Tells it from the field's other variants. */
  key: string;
}

export const LOOKS: Record<Kind, { icon: string; label: string }> = {
  string: { icon: "title", label: t("Text") },
  number: { icon: "tag", label: t("Number") },
  boolean: { icon: "toggle_on", label: t("Yes or no") },
  array: { icon: "format_list_bulleted", label: t("List") },
  object: { icon: "list_alt", label: t("Object") },
  null: { icon: "block", label: t("Nothing (null)") },
  choice: { icon: "checklist", label: t("Choice") },
  name: { icon: "checklist", label: t("Choice") },
  duration: { icon: "schedule", label: t("Duration") },
  schema: { icon: "list_alt", label: t("Fields") },
  variable: { icon: "data_object", label: t("From a variable") },
  json: { icon: "code", label: "JSON" },
};

const PLAIN: Plain[] = ["string", "number", "boolean", "array", "object", "null"];

function kindsOf(schema: Schema): Kind[] {
  const types = [schema.type ?? (schema.properties ? "object" : PLAIN)].flat();
  if (schema["x-widget"] === "schema") return ["schema"];
  if (schema["x-widget"] === "duration" || schema.format === "duration") return ["duration"];
  if (schema.enum) return ["choice"];
  const isOffered =
    schema["x-names"] || schema["x-labels"] || ["timezone", "cron"].includes(schema["x-widget"] ?? "");
  if (isOffered && schema.type !== "array") return ["name"];
  const named = types.map((type) => (type === "integer" ? "number" : type));
  return PLAIN.filter((kind) => named.includes(kind));
}

export function variantsOf(schema: Schema, templated: boolean): Variant[] {
  const { options, ...common } = schema;
  const all = (options?.map((option): Schema => ({ ...common, ...option })) ?? [schema]).flatMap((each) =>
    kindsOf(each).map((kind) => ({
      kind,
      schema: each,
      key: (options && kind === "object" && each.$ref) || kind,
    })),
  );
  const variants = all.filter(({ key }, index) => index === all.findIndex((each) => each.key === key));
  const has = (...kinds: Kind[]) => variants.some(({ kind }) => kinds.includes(kind));
  // What is typed takes a template as it is.
  if (templated && !has("string", "number", "duration")) {
    variants.push({ kind: "variable", schema, key: "variable" });
  }
  const isMixed = variants.some(({ kind }) => kind !== variants[0]?.kind);
  const isShapeless = !schema.items && !schema.properties && !schema.additionalProperties;
  if (has("schema") || (has("array", "object") && (isMixed || isShapeless))) {
    variants.push(asJson(schema));
  }
  return variants;
}

export function asJson(schema: Schema): Variant {
  return { kind: "json", schema, key: "json" };
}

export function isBlank(value: Json | undefined): value is undefined | null | "" {
  return value === undefined || value === null || value === "";
}

export function isTemplate(value: Json | undefined): boolean {
  return typeof value === "string" && value.includes("{{");
}

export function isNumber(value: Json | undefined): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

export function kindOf(value: Json): Plain {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : isNumber(value) ? "number" : (typeof value as Plain);
}

export function readNumber(text: string): number | bigint | undefined {
  const digits = text.trim();
  if (!/^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(digits)) return undefined;
  const number = Number(digits);
  if (/^-?\d+$/.test(digits) && !Number.isSafeInteger(number)) return BigInt(digits);
  return Number.isFinite(number) ? number : undefined;
}

export function asText(value: Json | undefined): string {
  return typeof value === "string" ? value : value == null ? "" : stringify(value);
}

/** Scores how well a variant's control can show the value: 0 for not at all. */
export function fit({ kind, schema }: Variant, value: Json): number {
  const text = typeof value === "string";
  switch (kind) {
    case "string":
      return text ? 3 : 0;
    case "variable":
      return isTemplate(value) ? 3 : text ? 1 : 0;
    case "number":
    case "duration":
    case "name":
      return isNumber(value) ? 3 : text ? 2 : 0;
    case "choice":
      return schema.enum?.includes(value) ? 3 : text || isNumber(value) ? 2 : 0;
    case "boolean":
      return typeof value === "boolean" ? 3 : 0;
    case "null":
      return value === null ? 3 : 0;
    case "array":
      return Array.isArray(value) ? 3 : 0;
    case "schema":
    case "object":
      return isObject(value)
        ? 3 + Object.keys(schema.properties ?? {}).filter((key) => key in value).length
        : 0;
    case "json":
      return 0.5;
  }
}

/** Returns the value that a new entry of a list or a map starts with. */
export function blankOf({ kind, schema }: Variant): Json {
  switch (kind) {
    case "array":
      return schema.minItems ? [firstBlank(itemsOf(schema))] : [];
    case "object": {
      // So that a new condition branch, say, comes with its first row.
      const lists = propertiesOf(schema).filter(([, each]) => each.minItems && !each["x-advanced"]);
      return Object.fromEntries(lists.map(([key, each]) => [key, firstBlank(each)]));
    }
    case "schema":
      return { type: "object", properties: {} };
    case "boolean":
      return false;
    case "null":
      return null;
    default:
      return "";
  }
}

export function firstBlank(schema: Schema): Json {
  // Of a group and a condition, the one that doesn't lead back here.
  const variant = variantsOf(schema, false).at(schema.options?.every((each) => each.$ref) ? -1 : 0);
  return variant ? blankOf(variant) : "";
}

/** Converts a value to another variant, keeping as much as that can hold. */
export function converted(value: Json | undefined, to: Variant): Json | undefined {
  if (to.kind === "json") return value;
  if (to.kind === "null") return null;
  if (value === null && to.kind === "string") return "null";
  const empty = isBlank(value) || (typeof value === "object" && !Object.keys(value).length);
  if (empty) return blankOf(to) === "" ? undefined : blankOf(to);
  if (to.kind === "string") return asText(value);
  if (to.kind === "variable") return isTemplate(value) ? value : undefined;
  const read = typeof value === "string" ? (readJson(value) ?? value) : value;
  if (fit(to, read) >= 3 && !(isObject(value) && to.kind === "object")) return read;
  if (to.kind === "array") return [value];
  return converted(undefined, to);
}

function readJson(text: string): Json | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

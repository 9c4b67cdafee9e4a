import { spelled } from "../fields/literals";
import { isObject, type Json, type JsonObject, listOf, objectOf, textOf } from "../shared/json";
import type { Graph, GraphNode } from "./graph";

const MAX_LENGTH = 120;
const MAX_ITEMS = 6;

/** Returns a value in a few words, with choices as the form names them, and without route keys. */
function words(value: Json | undefined, field: Json | undefined, root: JsonObject): string {
  const resolve = (schema: Json | undefined) => {
    const name = textOf(objectOf(schema).$ref).split("/").at(-1) ?? "";
    return { ...objectOf(objectOf(root.$defs)[name]), ...objectOf(schema) };
  };
  const schema = resolve(field);
  // In a field for any value, such as what a condition compares with, "7" and 7 must not look alike.
  if (value !== undefined && schema["x-widget"] === "template" && !schema.type && !schema.anyOf) {
    const values = Array.isArray(value) ? value.slice(0, MAX_ITEMS) : [value];
    return values.map(spelled).join(", ").slice(0, MAX_LENGTH);
  }
  if (value === undefined || value === null || schema["x-route"]) return "";
  if (Array.isArray(value)) {
    const items = value.slice(0, MAX_ITEMS).map((item) => words(item, schema.items, root));
    return items.filter(Boolean).join(", ");
  }
  if (!isObject(value)) {
    const wording = objectOf(schema["x-labels"] ?? schema["x-titles"]);
    return textOf(wording[String(value)]) || String(value).slice(0, MAX_LENGTH);
  }
  const entries = Object.entries(value).slice(0, MAX_ITEMS);
  // An entry whose first field is blank has not been filled in yet.
  if (entries[0]?.[1] === "") return "";
  const fields = [schema, ...listOf(schema.oneOf).map(resolve)].map((each) => objectOf(each.properties));
  const parts = entries.map(([key, part]) => words(part, fields.find((each) => key in each)?.[key], root));
  return parts.filter(Boolean).join(" ");
}

/** Returns a line that tells one node from another of its type: the first setting of its config. */
export function summaryOf({ type, config }: GraphNode): string {
  const fields = objectOf(type?.schema.properties);
  const written = type?.outputs.flatMap((output) => ("key" in output ? output.key : [])) ?? [];
  for (const key of Object.keys({ ...type?.starter, ...(type ? fields : config) })) {
    const [field, value] = [objectOf(fields[key]), config[key]];
    if (field["x-widget"] === "members" || written.includes(key) || field.enum || field.const) continue;
    const text = words(value, field, type?.schema ?? {})
      .replace(/\{\{\s*(?:\$\.)?([^{}]*?)\s*\}\}/g, "{$1}")
      .slice(0, MAX_LENGTH);
    if (text) return typeof value === "string" || typeof value === "object" ? text : `${key}: ${text}`;
  }
  return "";
}

/**
 * Returns a line on a trigger: its required fields or else the resources that it names, and its time zone.
 */
export function triggerSummary({ type: { schema }, config }: NonNullable<Graph["trigger"]>): string {
  const fields = Object.entries(objectOf(schema.properties));
  const [required, zone] = [
    listOf(schema.required),
    fields.find(([, field]) => objectOf(field)["x-widget"] === "timezone"),
  ];
  const telling = fields.filter(([key, field]) =>
    required.length ? required.includes(key) : objectOf(field)["x-names"],
  );
  const parts = telling.map(([key, field]) => words(config[key], field, schema)).filter(Boolean);
  if (zone && parts.length) parts.push(textOf(config[zone[0]] ?? objectOf(zone[1]).default));
  return parts.join(" · ");
}

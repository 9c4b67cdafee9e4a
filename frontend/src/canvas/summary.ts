import { isObject, type Json } from "../shared/json";
import { type GraphNode, routesOf } from "./graph";

const LONGEST = 120;

function words(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.slice(0, 8).flatMap(words);
  // An entry whose first field is blank has not been filled in yet.
  if (isObject(value)) return Object.values(value)[0] === "" ? [] : words(Object.values(value));
  return value === undefined || value === null || value === "" ? [] : [String(value).slice(0, LONGEST)];
}

/** A line that tells one node from another of its type: the first thing that its config says. */
export function summaryOf(node: GraphNode): string {
  const { type, config } = node;
  const fields = isObject(type?.schema.properties) ? type.schema.properties : {};
  const written = type?.outputs.flatMap((output) => ("key" in output ? output.key : [])) ?? [];
  const routes = routesOf(node);
  const keys = new Set(Object.keys({ ...type?.starter, ...(type ? fields : config) }));
  for (const key of keys) {
    const [field, value] = [fields[key], config[key]];
    const { enum: choices, const: fixed } = isObject(field) ? field : {};
    if (key === type?.block?.key || written.includes(key) || choices || fixed) continue;
    const text = words(value)
      .filter((word) => !routes.includes(word))
      .join(Array.isArray(value) && !value.some(isObject) ? ", " : " ")
      .replace(/\{\{\s*(?:\$\.)?([^{}]*?)\s*\}\}/g, "{$1}")
      .slice(0, LONGEST);
    if (text) return typeof value === "string" || typeof value === "object" ? text : `${key}: ${text}`;
  }
  return "";
}

import { isObject, type Json, type JsonObject, listOf, memberOf } from "../shared/json";

/** A JSON Schema with its own `$ref`, `allOf` and "or null" folded in. The schemas inside it are still raw. */
export interface Schema {
  /** The document that its references point into. */
  root: Json;
  /** The alternatives of `anyOf` or `oneOf`, where there are several. */
  options?: Schema[];
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  default?: Json;
  examples?: Json[];
  enum?: Json[];
  format?: string;
  pattern?: string;
  properties?: JsonObject;
  required?: string[];
  additionalProperties?: Json;
  items?: Json;
  minItems?: number;
  "x-widget"?: string;
  "x-templated"?: boolean;
  "x-fixed"?: boolean;
  "x-advanced"?: boolean;
  "x-zoned"?: boolean;
  "x-route"?: boolean;
  "x-item"?: string;
  "x-labels"?: Record<string, string>;
  "x-names"?: string;
  "x-read-only-tools"?: boolean;
  "x-tool-from"?: string;
  "x-fields-from"?: string;
  "x-partial"?: boolean;
  "x-type-from"?: string;
  /** The values that its siblings must have for it to apply. */
  "x-when"?: JsonObject;
  /** The scope whose variables its templates see, if not those before the node. */
  "x-scope"?: string;
  /** What each operator compares with, if not just any value. */
  "x-operands"?: Record<string, "none" | "text" | "number" | "list" | "pair">;
}

/** Bounds a chain of `$ref`s, since a tenant's schema may refer to itself with nothing in between. */
const MAX_REFERENCE_DEPTH = 8;

export function resolve(raw: Json | undefined, root: Json = raw ?? {}, depth = 0): Schema {
  if (!isObject(raw) || depth > MAX_REFERENCE_DEPTH) return { root };
  const { $ref, allOf, anyOf, oneOf, const: only, ...own } = raw;
  const inner = (each: Json | undefined) => resolve(each, root, depth + 1);
  const options = listOf(anyOf ?? oneOf)
    .map(inner)
    .filter((each) => each.type !== "null");
  const parts = [...listOf(allOf).map(inner), ...(options.length === 1 ? options : [])];
  if (typeof $ref === "string") {
    parts.push({ ...inner(pointedAt($ref, root)), title: undefined, $ref });
  }
  const schema: Schema = Object.assign({ root }, ...parts, own);
  if (options.length > 1) schema.options = options;
  if (only !== undefined) schema.enum = [only];
  return schema;
}

function pointedAt(reference: string, root: Json): Json | undefined {
  return reference
    .split("/")
    .slice(1)
    .reduce<Json | undefined>((at, key) => memberOf(at, key), root);
}

/** Returns the object with the key set in its place, or removed. */
export function withKey(object: JsonObject, key: string, value: Json | undefined): JsonObject {
  const { [key]: _old, ...rest } = object;
  return value === undefined ? rest : { ...object, [key]: value };
}

export function withRenamedKey(object: JsonObject, from: string, to: string): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key === from ? to : key, value]));
}

export function propertiesOf(schema: Schema): [string, Schema][] {
  return Object.entries(schema.properties ?? {}).map(([key, raw]) => [key, resolve(raw, schema.root)]);
}

/** Returns the schema of a list's items, which inherit the list's hints on names, paths and times. */
export function itemsOf(schema: Schema): Schema {
  return {
    "x-names": schema["x-names"],
    "x-read-only-tools": schema["x-read-only-tools"],
    "x-zoned": schema["x-zoned"],
    "x-widget": schema["x-widget"] === "path" ? "path" : undefined,
    ...resolve(schema.items, schema.root),
  };
}

/** Tells whether an object is a variable, an operator and an operand, which are shown as one sentence. */
export function isCondition(schema: Schema): boolean {
  const [subject, operator, operand] = propertiesOf(schema).map(([, each]) => each);
  return Boolean(subject?.["x-widget"] === "path" && operator?.enum && operand);
}

/** Reorders a schema's fields: the required ones and the main text first, and the names of variables last. */
export function essentialsFirst(schema: Schema): Schema {
  const rank = ([key, raw]: [string, Json]) => {
    const field = resolve(raw, schema.root);
    if (schema.required?.includes(key) || field["x-widget"] === "text") return 0;
    // A name that depends on another field stays beside it.
    return field["x-widget"] === "variable" && !field["x-when"] ? 2 : 1;
  };
  const sorted = Object.entries(schema.properties ?? {}).toSorted((a, b) => rank(a) - rank(b));
  return { ...schema, properties: schema.properties && Object.fromEntries(sorted) };
}

export function titleOf(key: string, schema: Schema): string {
  // Pydantic makes "Secretname" of secretName.
  const madeUp = key.charAt(0).toUpperCase() + key.slice(1).toLowerCase();
  return schema.title && schema.title !== madeUp ? schema.title : inWords(key);
}

function inWords(name: string): string {
  if (!/^\w+$/.test(name)) return name;
  const words = name.replace(/([a-z\d])([A-Z])/g, "$1 $2").replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

/** Returns a path with one more key, spelt as findings and templates spell it. */
export function below(path: string, key: string | number): string {
  if (typeof key === "number") return `${path}[${key}]`;
  if (!/^[\p{L}_][\p{L}\p{N}_]*$/u.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

export function isWithin(path: string, outer: string): boolean {
  return path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);
}

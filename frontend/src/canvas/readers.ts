// Finds every place where a definition reads a variable. The contract's schemas say which fields those are.
import { itemsOf, propertiesOf, resolve, type Schema } from "../fields/schema";
import { isObject, type Json, type JsonObject, listOf, memberOf, objectOf, textOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { END, type GraphNode, readGraph, START } from "./graph";
import { renamedInScript } from "./scripts";
import { withList } from "./wiring";

/**
 * The moment at which something is read: before a node runs, after it, on its error, or after each of its
 * items. A trigger reads after START and before END.
 */
export interface Moment {
  id: string;
  when: "before" | "after" | "error" | "item";
}

export type Rename = (name: string, moment: Moment) => string;

const ROOT = String.raw`(\$\.|\$\[["']|)([\p{L}\p{N}_]+)`;
const IN_PATH = new RegExp(String.raw`^(\{\{\s*|)${ROOT}`, "gu");
const IN_TEMPLATE = new RegExp(String.raw`(\{\{\s*)${ROOT}`, "gu");
const TEMPLATED: Schema = { root: {}, "x-templated": true };

/** Maps a list. Like `mapEntries`, it returns the original if nothing changes, so that this is no edit. */
function mapItems(list: Json[], change: (item: Json) => Json): Json[] {
  const changed = list.map(change);
  return changed.every((item, at) => item === list[at]) ? list : changed;
}

function mapEntries(object: JsonObject, change: (key: string, value: Json) => [string, Json]): JsonObject {
  const entries = Object.entries(object).map(([key, value]) => change(key, value));
  const isSame = entries.every(([key, value]) => memberOf(object, key) === value);
  return isSame ? object : Object.fromEntries(entries);
}

function fieldOf(schema: Schema, object: JsonObject, key: string): Schema {
  // A condition in a group may compare with a second variable, which it names by a bare path.
  if (key === "value" && textOf(object.valueType).toUpperCase() === "FIELD")
    return { root: {}, "x-widget": "path" };
  const shape = [schema, ...(schema.options ?? [])].find((each) => memberOf(each.properties, key));
  return resolve(memberOf(shape?.properties, key), schema.root);
}

function renamedIn(value: Json, schema: Schema, moment: Moment, rename: Rename): Json {
  if (schema["x-scope"] === "child") return value;
  const at: Moment = schema["x-scope"] === "after" ? { ...moment, when: "item" } : moment;
  const widget = schema["x-widget"];
  const isTemplated = schema["x-templated"] || widget === "template" || widget === "arguments";
  const inText = (text: string, pattern: RegExp) =>
    text.replace(pattern, (_all, braces, dollar, name) => braces + dollar + rename(name, at));

  if (typeof value === "string") {
    if (widget === "code") return renamedInScript(value, (name) => rename(name, at));
    return widget === "path" ? inText(value, IN_PATH) : isTemplated ? inText(value, IN_TEMPLATE) : value;
  }
  if (Array.isArray(value))
    return mapItems(value, (item) => renamedIn(item, isTemplated ? TEMPLATED : itemsOf(schema), at, rename));
  if (!isObject(value)) return value;
  return mapEntries(value, (key, item) => {
    if (!isTemplated) return [key, renamedIn(item, fieldOf(schema, value, key), at, rename)];
    const next = inText(key, IN_TEMPLATE);
    return [Object.hasOwn(value, next) ? key : next, renamedIn(item, TEMPLATED, at, rename)];
  });
}

function inNode({ id, type }: GraphNode, spec: JsonObject, contract: Contract, rename: Rename) {
  const undo = fieldOf(resolve(contract.node), spec, "compensation");
  const config = type ? resolve(type.schema) : TEMPLATED;
  return mapEntries(spec, (key, value) => {
    if (key === "config") return [key, renamedIn(value, config, { id, when: "before" }, rename)];
    return [key, key === "compensation" ? renamedIn(value, undo, { id, when: "after" }, rename) : value];
  });
}

function inEdge(edge: Json, rename: Rename): Json {
  if (!isObject(edge) || !edge.message) return edge;
  const moment: Moment = { id: textOf(edge.from), when: edge.type === "error" ? "error" : "after" };
  const message = renamedIn(edge.message, TEMPLATED, moment, rename);
  return message === edge.message ? edge : { ...edge, message };
}

/**
 * Renames what a trigger reads. A variable that it names and doesn't supply is its reply, which it reads at
 * the end.
 */
function inTrigger(dsl: Dsl, contract: Contract, rename: Rename): Dsl {
  const { trigger } = readGraph(dsl, contract);
  if (!trigger) return dsl;
  const schema = resolve(trigger.type.schema);
  let config = objectOf(renamedIn(trigger.config, schema, { id: START, when: "after" }, rename));
  for (const [key, field] of propertiesOf(schema)) {
    const name = textOf(config[key] ?? field.default);
    if (!name || field["x-widget"] !== "variable" || key in trigger.type.supplies) continue;
    const next = rename(name, { id: END, when: "before" });
    if (next !== name) config = { ...config, [key]: next };
  }
  return config === trigger.config ? dsl : { ...dsl, trigger: { ...objectOf(dsl.trigger), config } };
}

/** Renames what the settings read, as the concurrency key does when a run starts. */
function inSettings(dsl: Dsl, contract: Contract, rename: Rename): Dsl {
  if (!isObject(dsl.settings)) return dsl;
  const settings = renamedIn(dsl.settings, resolve(contract.settings), { id: START, when: "after" }, rename);
  return settings === dsl.settings ? dsl : { ...dsl, settings };
}

/** Returns the definition with each read of a variable renamed as `rename` says for that place. */
export function mapReaders(dsl: Dsl, contract: Contract, rename: Rename): Dsl {
  const nodes = [...readGraph(dsl, contract).nodes.values()].map((node) => {
    const written = listOf(dsl.nodes)[node.index] ?? null;
    return isObject(written) ? inNode(node, written, contract, rename) : written;
  });
  const edges = listOf(dsl.edges).map((edge) => inEdge(edge, rename));
  const head = inSettings(inTrigger(dsl, contract, rename), contract, rename);
  return withList(withList(head, "nodes", nodes), "edges", edges);
}

// Finds every place where a definition gives a variable its name.
import { propertiesOf, resolve, withRenamedKey } from "../fields/schema";
import { isObject, type Json, type JsonObject, listOf, memberOf, objectOf, textOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { type GraphNode, readGraph, START } from "./graph";

export interface Writer {
  name: string;
  /** An `input` is declared or comes from the trigger. A `local` exists only within its block, as an item does. */
  kind: "input" | "output" | "local";
  /** Its node, or START. */
  id: string;
  /** The keys that lead to the name from the top of the definition; or to the map of which it is a key. */
  path: (string | number)[];
  isKey?: boolean;
}

/** Returns the names that a block gives to its members, by their keys. A loop without a list has no item. */
export function localsOf({ type, config }: GraphNode): [key: string, name: string][] {
  if (!type?.block) return [];
  return propertiesOf(resolve(type.schema)).flatMap(([key, field]): [string, string][] => {
    const isOutput = type.outputs.some((output) => "key" in output && output.key === key);
    const applies = Object.entries(field["x-when"] ?? {}).every(
      ([other, it]) => (config[other] ?? null) === it,
    );
    const isLocal = field["x-widget"] === "variable" && !isOutput && applies;
    return isLocal ? [[key, textOf(config[key] || field.default)]] : [];
  });
}

function writersIn(node: GraphNode): Writer[] {
  const { id, index, type, config } = node;
  const at = (key: string) => ({ id, path: ["nodes", index, "config", key] });
  const outputs = (type?.outputs ?? []).flatMap((output): Writer[] => {
    if ("name" in output) return [];
    if ("key" in output)
      return [{ ...at(output.key), kind: "output", name: textOf(config[output.key] || output.default) }];
    const names = Object.keys(objectOf(config[output.keysOf]));
    return names.map((name) => ({ ...at(output.keysOf), kind: "output", name, isKey: true }));
  });
  return [...outputs, ...localsOf(node).map(([key, name]): Writer => ({ ...at(key), kind: "local", name }))];
}

/**
 * Lists a definition's writers. Blank ones are included, so that each keeps its place while its name is
 * typed.
 */
export function writersOf(dsl: Dsl, contract: Contract): Writer[] {
  const { nodes, trigger } = readGraph(dsl, contract);
  const input = (name: Json | undefined, ...path: Writer["path"]): Writer => ({
    name: textOf(name),
    kind: "input",
    id: START,
    path,
  });
  const defaultOf = (key: string) => memberOf(memberOf(trigger?.type.schema.properties, key), "default");
  return [
    ...listOf(dsl.variables).map((each, index) => input(memberOf(each, "key"), "variables", index, "key")),
    ...Object.keys(trigger?.type.supplies ?? {}).map((key) =>
      input(trigger?.config[key] || defaultOf(key), "trigger", "config", key),
    ),
    ...[...nodes.values()].flatMap(writersIn),
  ];
}

/** Tells whether a variable is declared to gather its writes, so that its writers share it on purpose. */
export function gathers(dsl: Dsl, name: string): boolean {
  const declared = listOf(dsl.variables).find((each) => memberOf(each, "key") === name);
  return (memberOf(declared, "merge") ?? "replace") !== "replace";
}

export function valueAt(value: Json | undefined, path: Writer["path"]): Json | undefined {
  return path.reduce((at, key) => (typeof key === "number" ? listOf(at)[key] : memberOf(at, key)), value);
}

export function withValueAt(dsl: Dsl, path: Writer["path"], value: Json | undefined): Dsl {
  function put(holder: Json | undefined, [key = "", ...rest]: Writer["path"]): Json {
    const inner = rest.length ? put(valueAt(holder, [key]), rest) : value;
    if (typeof key === "number") return listOf(holder).with(key, inner ?? null);
    const { [key]: _old, ...others }: JsonObject = objectOf(holder);
    return inner === undefined ? others : { ...objectOf(holder), [key]: inner };
  }
  return objectOf(put(dsl, path));
}

/** Gives a writer another name, and leaves its readers as they are. */
export function withName(dsl: Dsl, { name, path, isKey }: Writer, to: string): Dsl {
  const map = valueAt(dsl, path);
  return withValueAt(dsl, path, isKey && isObject(map) ? withRenamedKey(map, name, to) : to);
}

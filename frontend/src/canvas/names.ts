// Renames nodes, and finds unused names.
import { isObject, type Json, type JsonObject, listOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { memberKeys, readGraph } from "./graph";
import { mapReaders } from "./readers";
import { withList } from "./wiring";

/** Returns the name itself if it is unused, or else with the lowest number that makes it so. */
export function freeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted.replace(/_\d+$/, "")}_${count}`;
  return name;
}

/** Returns the old and the new id of the one node that has another id in `after`, if there is one. */
export function changedId(before: Dsl, after: Dsl, contract: Contract): [string, string] | undefined {
  const [had, has] = [readGraph(before, contract).nodes, readGraph(after, contract).nodes];
  const gone = [...had.values()].filter(({ id }) => !has.has(id));
  const [was] = gone;
  const heir = was && gone.length === 1 && had.size === has.size && [...has.keys()][was.index];
  return heir && !had.has(heir) ? [was.id, heir] : undefined;
}

function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}

function within(object: JsonObject, keys: string[], change: (text: string) => string): JsonObject {
  const entries = Object.entries(object);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, keys.includes(key) ? mapStrings(value, change) : value]),
  );
}

/** Gives nodes other ids, wherever an id stands: in edges, in blocks, and in variables named after it. */
export function renamed(dsl: Dsl, contract: Contract, ids: Map<string, string>): Dsl {
  const graph = readGraph(dsl, contract);
  const variables = new Map<string, string>();
  for (const [from, to] of ids) {
    const outputs = graph.nodes.get(from)?.type?.outputs ?? [];
    for (const name of [
      "{id}_error",
      ...outputs.flatMap((output) => ("name" in output ? output.name : [])),
    ]) {
      variables.set(name.replace("{id}", from), name.replace("{id}", to));
    }
  }
  const inId = (id: string) => ids.get(id) ?? id;
  const read = mapReaders(dsl, contract, (name) => variables.get(name) ?? name);

  const nodes = [...readGraph(read, contract).nodes.values()].map(({ id, index, spec, config, type }) => {
    const written = listOf(read.nodes)[index] ?? null;
    if (!isObject(written)) return written;
    const node = ids.has(id) ? { ...spec, id: inId(id) } : spec;
    const holdsMembers = type?.block && isObject(spec.config);
    return holdsMembers ? { ...node, config: within(config, memberKeys(type), inId) } : node;
  });
  const edges = listOf(read.edges).map((edge) =>
    isObject(edge) ? within(edge, ["from", "to", "cases", "default"], inId) : edge,
  );
  return withList(withList(read, "nodes", nodes), "edges", edges);
}

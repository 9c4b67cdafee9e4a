import { isObject, type Json, type JsonObject, listOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { readGraph } from "./graph";
import { withList } from "./wiring";

// A variable is read at the start of a path, at the start of a placeholder, or from a script's state.
const READ = /(?<=^|^\$\.|\{\{\s*(?:\$\.)?|\bstate\??\.|\bstate\[["'])[\p{L}\p{N}_]+/gu;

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
  const inText = (text: string) => text.replace(READ, (name) => variables.get(name) ?? name);

  const nodes = [...graph.nodes.values()].map(({ id, index, spec, config, type }) => {
    const written = listOf(dsl.nodes)[index] ?? null;
    if (!isObject(written)) return written;
    const node = within(spec, ["compensation"], inText);
    if (ids.has(id)) node.id = inId(id);
    if (!isObject(spec.config)) return node;
    const members = type?.block ? [type.block.key] : [];
    const others = Object.keys(config).filter((key) => !members.includes(key));
    return { ...node, config: within(within(config, members, inId), others, inText) };
  });
  const edges = listOf(dsl.edges).map((edge) =>
    isObject(edge)
      ? within(within(edge, ["from", "to", "cases", "default"], inId), ["message"], inText)
      : edge,
  );
  const trigger = within(dsl, ["trigger"], inText);
  return withList(withList(trigger, "nodes", nodes), "edges", edges);
}

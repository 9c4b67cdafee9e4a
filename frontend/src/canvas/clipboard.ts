// Copied nodes travel as a small definition, so a whole definition can be pasted too.
import { isObject, listOf, textOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { freshId, setPositions, takenIds } from "./edits";
import { END, FAIL, membersOf, type Port, readGraph, START } from "./graph";
import { renamed } from "./names";
import { apartFrom } from "./renaming";
import { ONWARD, Wiring } from "./wiring";

/** Returns the nodes with their members and the edges among them. An edge to any other node leads to END. */
export function copy(dsl: Dsl, contract: Contract, ids: string[]): Dsl {
  const wiring = new Wiring(dsl, contract);
  const kept = new Set(ids.flatMap((id) => [id, ...membersOf(wiring.graph, id)]));
  for (const [from, exits] of wiring.exits) {
    for (const [leg, to] of exits) {
      if (kept.has(from) && (kept.has(to) || to === FAIL || to === END)) continue;
      if (kept.has(from) && leg !== "error") exits.set(leg, END);
      else exits.delete(leg);
    }
  }
  for (const id of wiring.graph.nodes.keys()) {
    if (kept.has(id)) continue;
    wiring.lanes.delete(id);
    wiring.remove(id);
  }
  const { nodes, edges } = wiring.write();
  return {
    nodes: listOf(nodes),
    edges: listOf(edges).filter((edge) => isObject(edge) && kept.has(textOf(edge.from))),
  };
}

/**
 * Puts the copy at the port, under ids and output names that are free, and says which ids its outermost nodes
 * have. Nodes that were `cut` from here keep their outputs' names, since their readers are still there.
 */
export function paste(dsl: Dsl, contract: Contract, copied: Dsl, port: Port, cut = false) {
  const own = [...readGraph(copied, contract).nodes.values()].filter(({ spec }) => textOf(spec.type));
  const taken = takenIds(dsl);
  const names = new Map<string, string>();
  for (const { id, spec } of own) {
    const name = freshId(textOf(spec.id), taken);
    names.set(id, name);
    taken.add(name);
  }
  const inner = listOf(copied.edges).filter((edge) => isObject(edge) && names.has(textOf(edge.from)));
  const unplaced = setPositions(copied, contract, new Map(own.map(({ id }) => [id, undefined])));
  const part = { nodes: listOf(unplaced.nodes), edges: inner };
  const isBack = cut && [...names].every(([id, name]) => id === name);
  const fresh = renamed(isBack ? part : apartFrom(dsl, contract, part), contract, names);
  const nodes = [...listOf(dsl.nodes), ...own.map(({ index }) => listOf(fresh.nodes)[index] ?? null)];
  const wiring = new Wiring(
    { ...dsl, nodes, edges: [...listOf(dsl.edges), ...listOf(fresh.edges)] },
    contract,
  );

  const first = names.get(readGraph(copied, contract).exits.get(START)?.get("next") ?? "");
  const outer = [...names.values()].filter((id) => !wiring.graph.nodes.get(id)?.parent);
  const ids = wiring.inOrder([...new Set([...(first ? [first] : []), ...outer])]);
  for (const exits of ids.map((id) => wiring.exitsOf(id))) {
    for (const [leg, to] of exits) if (to === END && leg !== "error") exits.set(leg, ONWARD);
  }
  wiring.insert(ids, port);
  return { dsl: wiring.write(), ids };
}

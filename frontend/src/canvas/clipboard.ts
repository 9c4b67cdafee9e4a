// Copied nodes travel as a small definition, so a whole definition can be pasted too.
import { isObject, listOf, textOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { freshId, setPositions, takenIds } from "./edits";
import { END, FAIL, membersOf, type Port, reachedFrom, readGraph, START } from "./graph";
import { renamed } from "./names";
import { Wiring } from "./wiring";

/** The nodes with their members and the edges among them. A way out to any other node leads to END. */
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

/** Puts the copy at the port, under ids that are free, and says which its outermost nodes have. */
export function paste(dsl: Dsl, contract: Contract, copied: Dsl, port: Port): { dsl: Dsl; ids: string[] } {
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
  const fresh = renamed({ ...unplaced, edges: inner }, contract, names);
  const nodes = [...listOf(dsl.nodes), ...own.map(({ index }) => listOf(fresh.nodes)[index] ?? null)];
  const wiring = new Wiring(
    { ...dsl, nodes, edges: [...listOf(dsl.edges), ...listOf(fresh.edges)] },
    contract,
  );

  const first = names.get(readGraph(copied, contract).exits.get(START)?.get("next") ?? "");
  const outer = [...names.values()].filter((id) => !wiring.graph.nodes.get(id)?.parent);
  const ids = wiring.inOrder([...new Set([...(first ? [first] : []), ...outer])]);
  // Parts that aren't connected to each other are put in a row, the last first.
  const claimed = new Set<string>();
  const parts = ids.map((head) => {
    const part = [...reachedFrom(wiring.exits, head)].filter((id) => outer.includes(id) && !claimed.has(id));
    for (const id of part) claimed.add(id);
    return part;
  });
  for (const part of parts.reverse()) {
    const onward = wiring.beyond(port);
    for (const exits of part.map((id) => wiring.exitsOf(id))) {
      if ([...exits.keys()].every((leg) => leg === "error")) exits.set("next", END);
      for (const [leg, to] of exits) if (to === END && leg !== "error") exits.set(leg, onward);
    }
    wiring.enter(port, part);
  }
  return { dsl: wiring.write(), ids };
}

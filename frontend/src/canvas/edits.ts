// Pure edits of a definition. Each returns a new one, and leaves all that it isn't about as it was written.
import { t } from "../shared/i18n";
import { isObject, type Json, type JsonObject, listOf, textOf } from "../shared/json";
import type { Contract, Dsl, NodeType } from "../shared/types";
import {
  blocksAround,
  END,
  type Exits,
  edgeKey,
  FAIL,
  type Graph,
  inSameLane,
  type Leg,
  membersOf,
  outermost,
  type Port,
  reachedFrom,
  readGraph,
  routeSlots,
  routesOf,
  START,
} from "./graph";
import { freeName, renamed } from "./names";
import { withOwnNames } from "./renaming";
import { ONWARD, Wiring, withList } from "./wiring";

export type Point = { x: number; y: number };

function rewire(dsl: Dsl, contract: Contract, change: (wiring: Wiring) => void): Dsl {
  const wiring = new Wiring(dsl, contract);
  change(wiring);
  return wiring.write();
}

/**
 * Changes one node. `id` is a GraphNode's, so this also reaches a node whose own id is missing or repeated.
 */
export function changeNode(
  dsl: Dsl,
  contract: Contract,
  id: string,
  change: (spec: JsonObject) => JsonObject,
) {
  const node = readGraph(dsl, contract).nodes.get(id);
  return node ? withList(dsl, "nodes", listOf(dsl.nodes).with(node.index, change(node.spec))) : dsl;
}

/**
 * Changes a node's id, also in edges, blocks and variables such as `<id>_error`. The caller checks that `to`
 * is free.
 */
export function renameNode(dsl: Dsl, contract: Contract, from: string, to: string): Dsl {
  if (from === to) return dsl;
  if (from.startsWith("#")) return changeNode(dsl, contract, from, (spec) => ({ ...spec, id: to }));
  return renamed(dsl, contract, new Map([[from, to]]));
}

// While a route key is typed it may be blank for a moment, or equal another. A definition has no place for
// its case then, so each config remembers where its keys led.
const remembered = new WeakMap<JsonObject, (string | undefined)[][]>();

/** Sets a node's config. The case of a route key that was renamed or removed goes with it. */
export function setConfig(dsl: Dsl, contract: Contract, id: string, config: JsonObject): Dsl {
  const node = readGraph(dsl, contract).nodes.get(id);
  const changed = changeNode(dsl, contract, id, (spec) => ({ ...spec, config }));
  if (!node?.type?.routes.length) return changed;
  const [before, after] = [routeSlots(node.type, node.config), routeSlots(node.type, config)];
  const [had, has] = [before.flat(), after.flat()];
  const isOwn = (key: string) => key !== "" && had.indexOf(key) === had.lastIndexOf(key);
  return rewire(changed, contract, (wiring) => {
    const exits = wiring.exitsOf(id);
    const targets = before.map((keys, list) =>
      keys.length === after[list]?.length
        ? keys.map(
            (key, at) =>
              (!isOwn(key) && remembered.get(node.config)?.[list]?.[at]) || exits.get(`case:${key}`),
          )
        : [],
    );
    remembered.set(config, targets);
    const onward = [...exits].find(([leg]) => leg !== "error")?.[1];
    for (const key of had) if (!has.includes(key)) exits.delete(`case:${key}`);
    for (const [list, keys] of after.entries()) {
      for (const [at, key] of keys.entries()) {
        const target = targets[list]?.[at];
        if (key && target && !had.includes(key) && !refusal(wiring.graph, id, target))
          exits.set(`case:${key}`, target);
      }
    }
    // With its last case gone it still leads on, until it has one again.
    const cases = [...exits].filter(([leg]) => leg.startsWith("case:"));
    if (onward && !cases.length && !exits.has("next")) exits.set("next", onward);
  });
}

export function takenIds(dsl: Dsl): Set<string> {
  return new Set(listOf(dsl.nodes).map((spec) => (isObject(spec) ? textOf(spec.id) : "")));
}

/** Returns an unused id that resembles the given name. */
export function freshId(name: string, taken: Set<string>): string {
  const plain = name.toLowerCase().replace(/[^a-z0-9_]+/g, "_");
  return freeName(plain.replace(/^[^a-z]+/, "").slice(0, 56) || "node", taken);
}

/** Adds a node at a port. Without a port the node is left unconnected. */
export function addNode(dsl: Dsl, contract: Contract, type: NodeType, id: string, port?: Port): Dsl {
  const spec = { id, type: type.type, name: type.title, config: type.starter };
  const added = withList(dsl, "nodes", [...listOf(dsl.nodes), spec]);
  const wired = port ? rewire(added, contract, (wiring) => wiring.insert([id], port)) : added;
  return withOwnNames(wired, contract, id);
}

/** Removes the nodes and their members, and closes the gaps. */
export function removeNodes(dsl: Dsl, contract: Contract, ids: string[]): Dsl {
  return rewire(dsl, contract, (wiring) => {
    for (const id of new Set(ids.flatMap((id) => [id, ...membersOf(wiring.graph, id)]))) wiring.remove(id);
  });
}

export function mayMove(graph: Graph, ids: string[], port: Port): boolean {
  const anchor = "block" in port ? port.block : port.from;
  const around = [anchor, ...blocksAround(graph, anchor)];
  return ids.length > 0 && ids.every((id) => !around.includes(id) && !id.startsWith("#"));
}

/** Returns the exits that move with these nodes: those among them, and those that stop early on purpose. */
function carriedExits(graph: Graph, part: string[]): Map<string, Exits> {
  const own = new Set(part);
  const ordinary = (id: string) => [...(graph.exits.get(id) ?? [])].filter(([leg]) => leg !== "error");
  const targets = part.flatMap(ordinary).map(([, to]) => to);
  // The part goes on where it left for another node; else where it ended; else where it failed.
  const leaves = targets.some((to) => graph.nodes.has(to) && !own.has(to));
  const stops = leaves ? [END, FAIL] : targets.includes(END) ? [FAIL] : [];
  const carried = (id: string) =>
    [...(graph.exits.get(id) ?? [])].flatMap(([leg, to]): [Leg, string][] => {
      if (own.has(to) || (leg === "error" ? to === END || to === FAIL : stops.includes(to)))
        return [[leg, to]];
      return leg === "error" ? [] : [[leg, ONWARD]];
    });
  return new Map(part.map((id) => [id, new Map(carried(id))]));
}

/** Takes the nodes from where they are, and puts them at the port. Without one they stand alone. */
export function moveNodes(dsl: Dsl, contract: Contract, ids: string[], port?: Port): Dsl {
  const graph = readGraph(dsl, contract);
  if (port && !mayMove(graph, ids, port)) return dsl;
  const moving = outermost(graph, ids);
  const moved = rewire(dsl, contract, (wiring) => {
    const row = wiring.inOrder(moving).filter((id) => moving.includes(id));
    const parts = wiring.partsOf(row);
    const carried = new Map(parts.flatMap((part) => [...carriedExits(graph, part)]));
    // A route that stops early goes along, so the gap is closed as if it had never been there.
    for (const [id, exits] of port ? carried : [])
      for (const [leg, to] of exits) if (to === END || to === FAIL) wiring.exitsOf(id).delete(leg);
    for (const id of row) wiring.lift(id);
    for (const [id, exits] of carried)
      wiring.exits.set(id, new Map([...exits].filter(([, to]) => port || to !== ONWARD)));
    if (port) wiring.insert(row, port);
    // An error edge comes along wherever it still may lead.
    for (const id of row) {
      const to = graph.exits.get(id)?.get("error") ?? "";
      const isNear = graph.nodes.has(to) && wiring.laneOf(id) === wiring.laneOf(to);
      if (isNear && !reachedFrom(wiring.exits, to).has(id)) wiring.exitsOf(id).set("error", to);
    }
  });
  return setPositions(moved, contract, new Map(moving.map((id) => [id, undefined])));
}

export const crossing = () =>
  t("A connection cannot cross the border of a block or branch. Move the node there first.");

/** Returns the reason why a leg of one node may not lead to another, if there is one. */
export function refusal(graph: Graph, from: string, to: string): string | undefined {
  if (to === END || to === FAIL) return undefined;
  const target = graph.nodes.get(to);
  if (!target) return t("Nothing can lead there.");
  if (to.startsWith("#") || from.startsWith("#")) return t("Give the node an id of its own first.");
  if (!inSameLane(graph, from, to)) return crossing();
  const leadsLane =
    target.parent && graph.nodes.get(target.parent.block)?.lanes[target.parent.lane]?.[0] === to;
  if (leadsLane || reachedFrom(graph.exits, to).has(from)) {
    return t("That would make a circle. To repeat nodes, put them in a loop.");
  }
  return undefined;
}

/** Leads a leg to a node, END or FAIL, in place of where it led; or, with no target, nowhere. */
export function connect(dsl: Dsl, contract: Contract, from: string, leg: Leg, to?: string): Dsl {
  return rewire(dsl, contract, (wiring) => {
    if (to === undefined) wiring.exitsOf(from).delete(leg);
    else wiring.exitsOf(from).set(leg, to);
  });
}

export function removeStray(dsl: Dsl, contract: Contract, stray: number): Dsl {
  const edge = readGraph(dsl, contract).strays[stray];
  const others = listOf(dsl.edges).filter((each) => each !== edge);
  return withList(dsl, "edges", others);
}

export function setFailMessage(dsl: Dsl, contract: Contract, from: string, leg: Leg, message: string): Dsl {
  const edge = readGraph(dsl, contract).edges.get(edgeKey(from, leg));
  const { message: _old, ...rest } = edge ?? {};
  const edges = listOf(dsl.edges).map((each) =>
    each !== edge ? each : message ? { ...rest, message } : rest,
  );
  return withList(dsl, "edges", edges);
}

export function addLane(dsl: Dsl, contract: Contract, block: string): Dsl {
  return rewire(dsl, contract, (wiring) => wiring.lanes.get(block)?.push([]));
}

export function removeLane(dsl: Dsl, contract: Contract, block: string, lane: number): Dsl {
  const emptied = removeNodes(dsl, contract, readGraph(dsl, contract).nodes.get(block)?.lanes[lane] ?? []);
  return rewire(emptied, contract, (wiring) => wiring.lanes.get(block)?.splice(lane, 1));
}

/**
 * Sets the nodes' positions. A node that is given no point loses its position, and is placed automatically
 * again.
 */
export function setPositions(dsl: Dsl, contract: Contract, points: Map<string, Point | undefined>): Dsl {
  const nodes: Json[] = [...listOf(dsl.nodes)];
  for (const { id, index, spec } of readGraph(dsl, contract).nodes.values()) {
    const point = points.get(id);
    const { position, ...rest } = spec;
    if (!points.has(id) || !isObject(nodes[index])) continue;
    if (point) nodes[index] = { ...spec, position: { x: Math.round(point.x), y: Math.round(point.y) } };
    else if (position !== undefined) nodes[index] = rest;
  }
  return withList(dsl, "nodes", nodes);
}

/** Returns the port that follows a node: its first unconnected route, or else its first exit. */
export function portAfter(graph: Graph, id: string): { from: string; leg: Leg } {
  const node = graph.nodes.get(id);
  const legs = node ? routesOf(node).map((route): Leg => `case:${route}`) : [];
  return { from: id, leg: legs.find((leg) => !graph.exits.get(id)?.has(leg)) ?? legs[0] ?? "next" };
}

/** Returns the default port for a new node: after the selected one, or else at the end. */
export function nextPort(graph: Graph, selected: string[]): Port {
  const node = graph.nodes.get(selected.findLast((id) => !id.startsWith("#")) ?? "");
  const empty = node?.lanes.findIndex((lane) => !lane.length) ?? -1;
  if (node) return empty < 0 ? portAfter(graph, node.id) : { block: node.id, lane: empty };
  let port = portAfter(graph, START);
  for (const passed = new Set<string>(); ; ) {
    const exits = graph.exits.get(port.from);
    const to = exits?.get(port.leg) ?? exits?.get("next") ?? END;
    if (!graph.nodes.has(to) || passed.has(to)) return port;
    passed.add(to);
    port = portAfter(graph, to);
  }
}

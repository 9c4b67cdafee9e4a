import { isObject, type Json, type JsonObject, listOf, stringify, textOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import {
  END,
  type Exits,
  edgeKey,
  exitsOfEdge,
  FAIL,
  type Graph,
  type GraphNode,
  joinAfter,
  type Leg,
  memberKeys,
  type Port,
  reachedFrom,
  readGraph,
  routeOf,
  routesOf,
  START,
  writtenLanes,
} from "./graph";

/** The target of a leg of a node that is being placed: whatever will follow it there. */
export const ONWARD = "#onward";

/**
 * A definition's connections, taken out to be changed. Here a block's list order is an edge like any other.
 * `write` turns such edges back into list order, and touches only what has changed.
 */
export class Wiring {
  readonly graph: Graph;
  readonly exits: Map<string, Exits>;
  readonly lanes: Map<string, string[][]>;
  private readonly removed = new Set<string>();
  /** The lanes whose first member was lifted. One that now has no first member begins with END. */
  private readonly lostFirstMember = new Set<string[]>();
  /** By `edgeKey`: the messages of the ways to FAIL that other nodes have taken over. */
  private readonly messages = new Map<string, Json | undefined>();

  constructor(
    private readonly dsl: Dsl,
    contract: Contract,
  ) {
    this.graph = readGraph(dsl, contract);
    this.exits = new Map([...this.graph.exits].map(([id, exits]) => [id, new Map(exits)]));
    const blocks = [...this.graph.nodes.values()].filter((node) => node.type?.block);
    this.lanes = new Map(blocks.map((node) => [node.id, node.lanes.map((lane) => [...lane])]));
  }

  exitsOf(id: string): Exits {
    return this.exits.get(id) ?? new Map();
  }

  laneOf(id: string): string[] | undefined {
    return [...this.lanes.values()].flat().find((lane) => lane.includes(id));
  }

  /** Returns the node that a run now goes to from a port. */
  private beyond(port: Port): string {
    if ("block" in port) return this.lanes.get(port.block)?.[port.lane]?.[0] ?? END;
    const exits = this.exitsOf(port.from);
    return exits.get(port.leg) ?? (port.leg === "error" ? END : (exits.get("next") ?? END));
  }

  /** Leads a port to the first of the nodes, and makes all of them members of the port's lane. */
  private enter(port: Port, ids: string[]) {
    const [first] = ids;
    if (!first) return;
    if ("block" in port) return void this.lanes.get(port.block)?.[port.lane]?.unshift(...ids);
    const lane = this.laneOf(port.from);
    lane?.splice(lane.indexOf(port.from) + 1, 0, ...ids);
    this.exitsOf(port.from).set(port.leg, first);
  }

  /**
   * Groups these nodes by their connections among themselves, in order. Each group begins with its first
   * node.
   */
  partsOf(ids: string[]): string[][] {
    const inner = new Map(ids.map((id) => [id, this.exitsOf(id)]));
    const targets = new Set([...inner.values()].flatMap((exits) => [...exits.values()]));
    const left = new Set(ids);
    // What two parts lead to belongs to the later one. Only a circle has no node that nothing leads to.
    const heads = [...ids.filter((id) => !targets.has(id)).reverse(), ...ids];
    const partFrom = (head: string) => [...reachedFrom(inner, head)].filter((id) => left.delete(id));
    return heads.flatMap((head) => (left.has(head) ? [partFrom(head)] : [])).reverse();
  }

  /**
   * Puts nodes between a port and what followed it. They keep their connections to each other, so that a
   * fallback or a route stays one, and parts that have none are put in a row.
   */
  insert(ids: string[], port: Port) {
    for (const part of this.partsOf(ids).reverse()) {
      const [onward, own] = [this.beyond(port), new Set([...part, END, FAIL])];
      for (const id of part) {
        const exits = this.exitsOf(id);
        const node = this.graph.nodes.get(id);
        const routes = node ? routesOf(node).map((route): Leg => `case:${route}`) : [];
        if ([...exits.keys()].every((leg) => leg === "error"))
          for (const leg of routes.length ? routes : ["next" as const]) exits.set(leg, ONWARD);
        for (const [leg, to] of exits) if (leg !== "error" && !own.has(to)) exits.set(leg, onward);
      }
      this.enter(port, part);
    }
  }

  /**
   * Takes a node out of its lane and its path. What led to it then leads to what followed it in any case.
   * What it led to only on an error or on some route is left unconnected, and never runs in its place.
   */
  lift(id: string) {
    const onward = joinAfter(this.exits, id);
    const ownKey = edgeKey(id, "next");
    const message = this.messages.get(ownKey) ?? this.graph.edges.get(ownKey)?.message;
    for (const [from, exits] of this.exits) {
      for (const [leg, to] of exits) {
        if (to !== id) continue;
        // An error edge that was left leading to END would swallow the error.
        if (onward && onward !== from && !(leg === "error" && onward === END)) exits.set(leg, onward);
        // A route without a case would take the default.
        else if (routeOf(leg) !== undefined && exits.has("next")) exits.set(leg, END);
        else exits.delete(leg);
        if (onward === FAIL) this.messages.set(edgeKey(from, leg), message);
      }
    }
    const lane = this.laneOf(id);
    if (lane) {
      const first = lane[0] !== id ? [] : [onward && lane.includes(onward) ? onward : END];
      if (first.length) this.lostFirstMember.add(lane);
      lane.splice(0, lane.length, ...first, ...lane.filter((each) => each !== id && each !== first[0]));
    }
    this.exitsOf(id).clear();
  }

  remove(id: string) {
    this.lift(id);
    this.removed.add(id);
  }

  write(): Dsl {
    for (const lane of this.lostFirstMember) this.evictStranded(lane);
    const following = new Map<string, string>();
    for (const lane of [...this.lanes.values()].flat()) {
      lane.splice(0, lane.length, ...this.inOrder(lane));
      for (const [at, id] of lane.entries()) following.set(id, lane[at + 1] ?? END);
    }
    const nodes = [...this.graph.nodes.values()]
      .filter((node) => !this.removed.has(node.id))
      .map((node) => this.writeNode(node));
    return withList(withList(this.dsl, "nodes", nodes), "edges", this.writeEdges(following));
  }

  /** Sorts the nodes so that each comes after those that lead to it, and otherwise keeps their order. */
  inOrder(ids: string[]): string[] {
    const links = ids.flatMap((from) => [...this.exitsOf(from).values()].map((to) => ({ from, to })));
    const into = Map.groupBy(links, (link) => link.to);
    const seen = new Set<string>();
    const visit = (id: string): string[] => {
      if (seen.has(id)) return [];
      seen.add(id);
      return [...(into.get(id) ?? []).flatMap((link) => visit(link.from)), id];
    };
    return ids.flatMap(visit);
  }

  /**
   * Removes from a lane the members that nothing leads to, since a lane runs its first member whatever the
   * edges say.
   */
  private evictStranded(lane: string[]) {
    const reached = reachedFrom(this.exits, lane[0] ?? END);
    const staying = new Set(lane.filter((id) => id !== END && reached.has(id)));
    for (const exits of lane.filter((id) => !staying.has(id)).map((id) => this.exitsOf(id))) {
      for (const [leg, to] of exits) if (staying.has(to)) exits.delete(leg);
    }
    lane.splice(0, lane.length, ...staying);
  }

  private writeNode(node: GraphNode): Json {
    const [block, lanes] = [node.type?.block, this.lanes.get(node.id)];
    const namesRemoved = writtenLanes(node).some((lane) => lane.some((id) => this.removed.has(textOf(id))));
    if (!block || !lanes || (stringify(lanes) === stringify(node.lanes) && !namesRemoved)) {
      return listOf(this.dsl.nodes)[node.index] ?? null;
    }
    const lists = memberKeys(node.type).map((key, lane) => [key, block.many ? lanes : (lanes[lane] ?? [])]);
    return { ...node.spec, config: { ...node.config, ...Object.fromEntries(lists) } };
  }

  private writeEdges(following: Map<string, string>): Json[] {
    const rewritten = new Map<string, JsonObject | undefined>();
    for (const [from, exits] of this.exits) {
      for (const kind of ["next", "error"] as const) {
        const key = edgeKey(from, kind);
        const edge = this.graph.edges.get(key);
        const legs = new Map([...exits].filter(([leg]) => edgeKey(from, leg) === key));
        const inList = kind === "next" ? following.get(from) : undefined;
        // Without an edge a member would follow the list, so one that leads nowhere has to say END.
        if (inList && !legs.size) legs.set("next", END);
        if (edge && legs.size && sameExits(legs, exitsOfEdge(edge))) continue;
        if (inList && legs.size === 1 && legs.get("next") === inList) legs.clear();
        const message = edge?.message ?? this.messages.get(key);
        const old = message === undefined ? edge : { ...edge, message };
        if (edge || legs.size) rewritten.set(key, legs.size ? toEdge(from, legs, old) : undefined);
      }
    }
    const kept = listOf(this.dsl.edges).flatMap((edge): Json[] => {
      if (!isObject(edge)) return [edge];
      const key = edgeKey(textOf(edge.from), edge.type === "error" ? "error" : "next");
      if (!rewritten.has(key)) return this.removed.has(textOf(edge.to)) ? [] : [edge];
      const replacement = rewritten.get(key);
      rewritten.set(key, undefined);
      return replacement ? [replacement] : [];
    });
    const added = [...rewritten.values()].filter((edge) => edge !== undefined);
    const isFirst = (edge: JsonObject) => edge.from === START;
    return [...added.filter(isFirst), ...kept, ...added.filter((edge) => !isFirst(edge))];
  }
}

function sameExits(one: Exits, other: Exits): boolean {
  return one.size === other.size && [...one].every(([leg, to]) => other.get(leg) === to);
}

function toEdge(from: string, legs: Exits, old: JsonObject = {}): JsonObject {
  const { type: _type, to: _to, cases: _cases, default: _default, message, ...rest } = old;
  const cases = [...legs].flatMap(([leg, to]) => (routeOf(leg) === undefined ? [] : [[routeOf(leg), to]]));
  const [next, error] = [legs.get("next"), legs.get("error")];
  const edge: JsonObject = { ...rest, from };
  if (error !== undefined) Object.assign(edge, { type: "error", to: error });
  else if (!cases.length) edge.to = next ?? END;
  else
    Object.assign(edge, { type: "conditional", cases: Object.fromEntries(cases) }, next && { default: next });
  if (message !== undefined && [...legs.values()].includes(FAIL)) edge.message = message;
  return edge;
}

/**
 * Sets one of a definition's lists. If it is unchanged the same definition is returned, so there is no step
 * to undo.
 */
export function withList(dsl: Dsl, key: "nodes" | "edges", list: Json[]): Dsl {
  const old = listOf(dsl[key]);
  const same = old.length === list.length && list.every((each, at) => each === old[at]);
  return same ? dsl : { ...dsl, [key]: list };
}

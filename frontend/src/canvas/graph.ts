// Reads a definition as a graph. Any JSON object reads as one, however broken it is.
import { t } from "../shared/i18n";
import { isObject, type Json, type JsonObject, listOf, objectOf, textOf } from "../shared/json";
import type { Contract, Dsl, NodeType } from "../shared/types";

export const START = "START";
export const END = "END";
export const FAIL = "FAIL";

/** An exit of a node. For a condition, `next` is the edge's default. */
export type Leg = "next" | "error" | `case:${string}`;
export type Exits = Map<Leg, string>;

/** A place to put a node: on a leg of another, or at the top of a block's lane. */
export type Port = { from: string; leg: Leg } | { block: string; lane: number };

export interface GraphNode {
  /** Its id; or `#` and its index, where the id is missing, repeated or unusable. */
  id: string;
  /** Its place in `nodes`. */
  index: number;
  spec: JsonObject;
  config: JsonObject;
  /** Missing where the contract has no such type. */
  type?: NodeType;
  label: string;
  /** The members of each of its blocks. */
  lanes: string[][];
  /** The block that it is a member of. */
  parent?: { block: string; lane: number };
}

export interface Graph {
  nodes: Map<string, GraphNode>;
  /** The targets of START and of each node, by an edge or by a block's list order. */
  exits: Map<string, Exits>;
  /** The edge behind each exit, by `edgeKey`. */
  edges: Map<string, JsonObject>;
  /** The edges that have no effect: from no node, or a second way out. */
  strays: JsonObject[];
  /** Missing only where runs are started by hand. */
  trigger?: { type: Contract["triggers"][number]; config: JsonObject };
}

export const routeOf = (leg: Leg) => (leg.startsWith("case:") ? leg.slice("case:".length) : undefined);
export const edgeKey = (from: string, leg: Leg) => `${leg === "error" ? "error" : "next"}:${from}`;

const graphs = new WeakMap<Dsl, { contract: Contract; graph: Graph }>();

/** Returns a definition's graph. The result is cached and shared, so it must not be changed. */
export function readGraph(dsl: Dsl, contract: Contract): Graph {
  const known = graphs.get(dsl);
  if (known?.contract === contract) return known.graph;
  const graph: Graph = { nodes: readNodes(dsl, contract), exits: new Map(), edges: new Map(), strays: [] };
  if (dsl.trigger != null) {
    const { type, config } = objectOf(dsl.trigger);
    graph.trigger = {
      type: triggerOf({ dsl, contract }) ?? unknownTrigger(textOf(type)),
      config: objectOf(config),
    };
  }
  gatherMembers(graph);
  readEdges(dsl, graph);
  graphs.set(dsl, { contract, graph });
  return graph;
}

export function triggerOf({ dsl, contract }: { dsl: Dsl; contract: Contract }) {
  const { type } = objectOf(dsl.trigger);
  return contract.triggers.find((each) => each.type === type || each.type === `trigger.${textOf(type)}`);
}

/** Stands for a type that the contract lacks, so that the workflow doesn't look as if it had no trigger. */
function unknownTrigger(type: string): Contract["triggers"][number] {
  const title = t("Unknown type {type}", { type });
  const schema = { properties: { inputVar: { default: "input" } } };
  return { type, title, description: "", schema, supplies: { inputVar: {} }, starter: {} };
}

function readNodes(dsl: Dsl, contract: Contract) {
  const nodes = new Map<string, GraphNode>();
  listOf(dsl.nodes).forEach((entry, index) => {
    const spec = objectOf(entry);
    const given = textOf(spec.id);
    const usable = /^[\p{L}\p{N}_ .-]+$/u.test(given) && ![START, END, FAIL].includes(given);
    const id = usable && !nodes.has(given) ? given : `#${index}`;
    const type = contract.nodes.find((each) => each.type === spec.type);
    const config = objectOf(spec.config);
    nodes.set(id, { id, index, spec, config, type, label: textOf(spec.name) || given || id, lanes: [] });
  });
  return nodes;
}

/** Returns the config keys that list a block's members: one for each lane, or one that holds all lanes. */
export function memberKeys(type?: NodeType): string[] {
  if (!type?.block) return [];
  if (type.block.many) return [type.block.key];
  const fields = Object.entries(objectOf(type.schema.properties));
  return fields.filter(([, field]) => objectOf(field)["x-widget"] === "members").map(([key]) => key);
}

/** Returns the labels of a block's lanes, or none for a single body. Fields of one title go by their keys. */
export function laneNames({ type, lanes }: GraphNode): string[] {
  if (type?.block?.many) return lanes.map((_, lane) => t("Branch {number}", { number: lane + 1 }));
  const keys = memberKeys(type);
  if (keys.length < 2) return [];
  const titles = keys.map((key) => textOf(objectOf(objectOf(type?.schema.properties)[key]).title));
  return new Set(titles).size === keys.length ? titles : keys;
}

/** Returns a block's lists of members as they are written, whether or not they name nodes. */
export function writtenLanes({ type, config }: GraphNode): Json[][] {
  const lists = memberKeys(type).map((key) => listOf(config[key]));
  return type?.block?.many ? lists.flat().map(listOf) : lists;
}

function gatherMembers(graph: Graph) {
  for (const owner of graph.nodes.values()) {
    const around = new Set([owner.id, ...blocksAround(graph, owner.id)]);
    owner.lanes = writtenLanes(owner).map((ids, lane) =>
      ids.map(textOf).filter((id) => {
        const member = graph.nodes.get(id);
        if (!member || member.parent || around.has(id)) return false;
        member.parent = { block: owner.id, lane };
        return true;
      }),
    );
  }
}

export function exitsOfEdge(edge: JsonObject): Exits {
  const cases = Object.entries(objectOf(edge.cases));
  const legs: [Leg, Json | undefined][] = [
    ...cases.map(([route, to]): [Leg, Json] => [`case:${route}`, to]),
    [edge.type === "error" ? "error" : "next", edge.default ?? edge.to],
  ];
  return new Map(legs.filter((leg): leg is [Leg, string] => typeof leg[1] === "string"));
}

function readEdges(dsl: Dsl, graph: Graph) {
  for (const id of [START, ...graph.nodes.keys()]) graph.exits.set(id, new Map());
  for (const edge of listOf(dsl.edges).filter(isObject)) {
    const exits = graph.exits.get(textOf(edge.from));
    const key = edgeKey(textOf(edge.from), edge.type === "error" ? "error" : "next");
    if (!exits || graph.edges.has(key)) {
      graph.strays.push(edge);
      continue;
    }
    graph.edges.set(key, edge);
    for (const [leg, to] of exitsOfEdge(edge)) exits.set(leg, to);
  }
  for (const lane of [...graph.nodes.values()].flatMap((node) => node.lanes)) {
    lane.forEach((id, at) => {
      if (!graph.edges.has(edgeKey(id, "next"))) graph.exits.get(id)?.set("next", lane[at + 1] ?? END);
    });
  }
}

/** Returns the blocks that hold a node, innermost first. */
export function blocksAround(graph: Graph, id: string): string[] {
  const blocks = [];
  for (let at = graph.nodes.get(id)?.parent; at; at = graph.nodes.get(at.block)?.parent)
    blocks.push(at.block);
  return blocks;
}

/** Returns a block's members, at any depth. */
export function membersOf(graph: Graph, id: string): string[] {
  return (graph.nodes.get(id)?.lanes.flat() ?? []).flatMap((member) => [member, ...membersOf(graph, member)]);
}

/** Returns those of the nodes that are not inside another of them. */
export function outermost(graph: Graph, ids: string[]): string[] {
  const all = new Set(ids);
  return ids.filter((id) => graph.nodes.has(id) && !blocksAround(graph, id).some((block) => all.has(block)));
}

export function inSameLane(graph: Graph, one: string, other: string): boolean {
  const [a, b] = [graph.nodes.get(one)?.parent, graph.nodes.get(other)?.parent];
  return a?.block === b?.block && a?.lane === b?.lane;
}

/** Returns a node, and all that can follow it in its lane. */
export function reachedFrom(exits: Map<string, Exits>, id: string): Set<string> {
  const reached = new Set([id]);
  for (const each of reached) for (const to of exits.get(each)?.values() ?? []) reached.add(to);
  return reached;
}

/**
 * Returns the first node that all of a node's ordinary exits pass, or else END; or undefined if it has no
 * exit.
 */
export function joinAfter(exits: Map<string, Exits>, id: string): string | undefined {
  const onward = (from: string) =>
    [...(exits.get(from) ?? [])].flatMap(([leg, to]) => (leg === "error" || to === from ? [] : to));
  const targets = new Set(onward(id));
  if (targets.size < 2) return [...targets][0];
  // Along any one way, the join is the first node that no detour from before it leaps over.
  const way = new Map([[id, 0]]);
  for (const each of way.keys()) {
    const next = onward(each).find((to) => exits.has(to) && !way.has(to));
    if (next) way.set(next, way.size);
  }
  const detours = new Set<string>();
  let furthest = 0;
  for (const [each, place] of way) {
    if (place && place === furthest) return each;
    const queue = [each];
    for (const from of queue) {
      if (!onward(from).length) return END;
      for (const to of onward(from)) {
        furthest = Math.max(furthest, way.get(to) ?? 0);
        if (!way.has(to) && !detours.has(to)) queue.push(to);
        detours.add(to);
      }
    }
  }
  return END;
}

/**
 * Returns the nodes that may have finished when this one starts, nearest first. The blocks around it have
 * not.
 */
export function upstreamOf(graph: Graph, id: string): GraphNode[] {
  const links = [...graph.exits].flatMap(([from, exits]) => [...exits.values()].map((to) => ({ from, to })));
  const into = Map.groupBy(links, (link) => link.to);
  const own = [id, ...blocksAround(graph, id)];
  const found = new Set(own);
  for (const each of found) for (const { from } of into.get(each) ?? []) found.add(from);
  return [...found]
    .slice(own.length)
    .flatMap((each) => [each, ...membersOf(graph, each)])
    .flatMap((each) => graph.nodes.get(each) ?? []);
}

/** Returns a condition's route keys as they stand in a config, repeats and blanks included. */
export function routeSlots(type: NodeType | undefined, config: JsonObject): string[][] {
  const follow = (values: Json[], step: string) =>
    values.flatMap((value) => (step === "*" ? listOf(value) : [isObject(value) ? (value[step] ?? "") : ""]));
  return (type?.routes ?? []).map((path) => path.reduce(follow, [config]).map(textOf));
}

export function routesOf({ type, config }: Pick<GraphNode, "type" | "config">): string[] {
  return [...new Set(routeSlots(type, config).flat())].filter(Boolean);
}

/** Returns the variables that a node writes. */
export function outputsOf(graph: Graph, { id, type, config }: GraphNode): string[] {
  const names = (type?.outputs ?? []).flatMap((output) => {
    if ("name" in output) return output.name.replace("{id}", id);
    if ("key" in output) return textOf(config[output.key]) || (output.default ?? []);
    const map = config[output.keysOf];
    return isObject(map) ? Object.keys(map) : [];
  });
  return graph.exits.get(id)?.has("error") ? [...names, `${id}_error`] : names;
}

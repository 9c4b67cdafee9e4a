// Lists the items to draw, with only what decides their layout, so that typing in a name or a config changes
// nothing here.
import { objectOf, textOf } from "../shared/json";
import type { Point } from "./edits";
import {
  END,
  edgeKey,
  exitsOfEdge,
  FAIL,
  type Graph,
  type GraphNode,
  inSameLane,
  type Leg,
  type Port,
  routesOf,
  START,
} from "./graph";

/** With more ways to END than this, each gets an END of its own, in place of a long line. */
const MAX_WAYS_TO_END = 8;

export interface Item {
  id: string;
  /** A lane begins and ends in a `dot`. `missing` stands for a node that an edge names and cannot reach. */
  kind: "node" | "start" | "end" | "fail" | "missing" | "dot";
  /** Its ordinary ways out, left to right. */
  legs: Leg[];
  lanes?: Scope[];
  position?: Point;
  /** For `fail`: the leg that leads to it. */
  cause?: { from: string; leg: Leg };
  /** For `missing`: the id that the edge gives. */
  name?: string;
  /** For `start`: it has a trigger to show. */
  triggered?: boolean;
}

export interface Link {
  id: string;
  source: string;
  target: string;
  leg: Leg;
  port?: Port;
  /** Its place among the graph's strays. */
  stray?: number;
}

/** The top level or a lane. Its first item is where it begins, and its second where it ends. */
export interface Scope {
  items: Item[];
  links: Link[];
}

export function outline(graph: Graph, editing: boolean): Scope {
  const strays = Map.groupBy(graph.strays.entries(), ([, edge]) => textOf(edge.from));

  function item(node: GraphNode): Item {
    const wired = [...(graph.exits.get(node.id)?.keys() ?? [])];
    const routes = (node.id.startsWith("#") ? [] : routesOf(node)).map((route): Leg => `case:${route}`);
    const cases = [...new Set([...routes, ...wired.filter((leg) => leg.startsWith("case:"))])];
    // Where the config names a route for all other cases, the edge needs no default.
    const hasRest = node.type?.routes.some(([key = "", ...more]) => !more.length && textOf(node.config[key]));
    // No edge can name a node that has no id of its own.
    const hasNext =
      !node.id.startsWith("#") && ((editing && !hasRest) || !cases.length || wired.includes("next"));
    return {
      id: node.id,
      kind: "node",
      legs: hasNext ? [...cases, "next"] : cases,
      lanes: node.type?.block ? node.lanes.map((ids, index) => lane(node.id, index, ids)) : undefined,
      position: node.parent ? undefined : positionOf(node),
    };
  }

  function lane(block: string, index: number, ids: string[]): Scope {
    const [first, last] = [`in:${index}:${block}`, `out:${index}:${block}`];
    const items = [first, last].map((id): Item => ({ id, kind: "dot", legs: ["next"] }));
    items.push(...ids.flatMap((id) => graph.nodes.get(id) ?? []).map(item));
    const port = { block, lane: index };
    return join(
      { items, links: [{ id: first, source: first, target: ids[0] ?? last, leg: "next", port }] },
      last,
    );
  }

  function join(scope: Scope, end: string): Scope {
    const sources = scope.items.filter(({ id }) => graph.exits.has(id));
    const targets = sources.flatMap(({ id }) => [...(graph.exits.get(id)?.values() ?? [])]);
    const ownEnds = targets.filter((to) => to === END).length > MAX_WAYS_TO_END && end === END;
    const known = new Set(scope.items.map(({ id }) => id));

    function add(extra: Omit<Item, "legs">): string {
      if (!known.has(extra.id)) scope.items.push({ ...extra, legs: [] });
      known.add(extra.id);
      return extra.id;
    }

    function target(from: string, leg: Leg, to: string, link: string): string {
      if (to === END)
        return ownEnds && scope.links.some((each) => each.target === END)
          ? add({ id: `end:${link}`, kind: "end" })
          : end;
      if (to === FAIL) return add({ id: `fail:${edgeKey(from, leg)}`, kind: "fail", cause: { from, leg } });
      if (graph.nodes.has(to) && inSameLane(graph, from, to)) return to;
      return add({ id: `missing:${link}`, kind: "missing", name: to });
    }

    function joinStrays(from: string, source: string) {
      for (const [stray, edge] of strays.get(from) ?? []) {
        const id = `stray:${stray}`;
        const [to = ""] = exitsOfEdge(edge).values();
        scope.links.push({ id, source, target: target(from, "next", to, id), leg: "next", stray });
      }
    }

    for (const { id: from, legs } of sources) {
      for (const [at, leg] of [...legs, "error" as const].entries()) {
        const [id, to] = [`${leg === "error" ? leg : at}:${from}`, graph.exits.get(from)?.get(leg)];
        if (to === undefined) continue;
        scope.links.push({ id, source: from, target: target(from, leg, to, id), leg, port: { from, leg } });
      }
      joinStrays(from, from);
    }
    for (const [at, name] of end === END ? [...strays.keys()].entries() : []) {
      if (!graph.exits.has(name)) joinStrays(name, add({ id: `missing:from:${at}`, kind: "missing", name }));
    }
    return scope;
  }

  const items: Item[] = [
    { id: START, kind: "start", legs: ["next"], triggered: !!graph.trigger },
    { id: END, kind: "end", legs: [] },
    ...[...graph.nodes.values()].filter((node) => !node.parent).map(item),
  ];
  const top = join({ items, links: [] }, END);
  if (!graph.nodes.size && !top.links.length) {
    top.links.push({
      id: START,
      source: START,
      target: END,
      leg: "next",
      port: { from: START, leg: "next" },
    });
  }
  return top;
}

function positionOf({ spec: { position } }: GraphNode): Point | undefined {
  const { x, y } = objectOf(position);
  return typeof x === "number" && typeof y === "number" && Math.hypot(x, y) < 1e7 ? { x, y } : undefined;
}

// Gives each box of a scope its rank and its horizontal position. Dagre does so, up to the size that it can
// take.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import type { Scope } from "./outline";

const GAP = 32;
/** Dagre adds nodes for each rank that a link passes, and recurses through them all. */
const MAX_RANKS_PASSED = 1000;

interface Ranking {
  /** The middle of each box. */
  boxes: Map<string, { x: number; rank: number }>;
  /** The points at which each link passes the ranks between its ends. */
  links: Map<string, number[]>;
  width: number;
}

type Pair = { id: string; source: string; target: string };

export function rankBoxes(scope: Scope, widths: Map<string, number>): Ranking {
  const pairs = pairsOf(scope);
  const ranks = ranksOf([...widths.keys()], pairs);
  const span = ({ source, target }: Pair) => Math.abs((ranks.get(target) ?? 0) - (ranks.get(source) ?? 0));
  const passed = pairs.reduce((sum, pair) => sum + span(pair), 0);
  return passed > MAX_RANKS_PASSED ? inRows(widths, ranks) : byDagre(widths, pairs);
}

/**
 * Returns the links, plus invisible ones that keep a scope's start above and its end below unconnected boxes.
 */
function pairsOf({ items, links }: Scope): Pair[] {
  const pairs: Pair[] = links.filter(({ source, target }) => source !== target);
  const [sources, targets] = [
    new Set(pairs.map((each) => each.source)),
    new Set(pairs.map((each) => each.target)),
  ];
  const [first = "", last = "", ...others] = items.map(({ id }) => id);
  const loose = others.filter((id) => !sources.has(id));
  const unseen = (source: string, target: string) => pairs.push({ id: "", source, target });
  if (!targets.has(last)) unseen(loose.at(-1) ?? others.at(-1) ?? first, last);
  if (items[0]?.kind === "dot") {
    for (const id of loose) unseen(id, last);
    for (const id of others) if (!targets.has(id)) unseen(first, id);
  }
  return pairs;
}

/** Ranks each box below all that lead to it. A cycle is cut where it is first met. */
function ranksOf(ids: string[], pairs: Pair[]): Map<string, number> {
  const [leaving, entering] = [
    Map.groupBy(pairs, (each) => each.source),
    Map.groupBy(pairs, (each) => each.target),
  ];
  const ranks = new Map<string, number>();
  const above = (id: string) => (entering.get(id) ?? []).map(({ source }) => ranks.get(source));
  for (const start of [...ids.filter((id) => !entering.has(id)), ...ids.toReversed()]) {
    const ready = [start];
    for (const id of ready) {
      if (ranks.has(id)) continue;
      ranks.set(id, Math.max(-1, ...above(id).map((rank) => rank ?? -1)) + 1);
      for (const { target } of leaving.get(id) ?? [])
        if (!above(target).includes(undefined)) ready.push(target);
    }
  }
  return ranks;
}

function inRows(widths: Map<string, number>, ranks: Map<string, number>): Ranking {
  const rows = [...Map.groupBy(ranks.keys(), (id) => ranks.get(id) ?? 0)];
  const widthOf = (row: string[]) => row.reduce((sum, id) => sum + (widths.get(id) ?? 0) + GAP, -GAP);
  const width = Math.max(...rows.map(([, row]) => widthOf(row)));
  const boxes: Ranking["boxes"] = new Map();
  for (const [rank, row] of rows) {
    let left = (width - widthOf(row)) / 2;
    for (const id of row) {
      boxes.set(id, { x: left + widthOf([id]) / 2, rank });
      left += widthOf([id]) + GAP;
    }
  }
  return { boxes, links: new Map(), width };
}

function byDagre(widths: Map<string, number>, pairs: Pair[]): Ranking {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: GAP, edgesep: GAP, ranksep: 20 });
  // Dagre keeps its nodes in plain objects, where an id such as `constructor` is taken already.
  const key = (id: string) => `:${id}`;
  for (const [id, width] of widths) graph.setNode(key(id), { width, height: 20 });
  for (const { id, source, target } of pairs) graph.setEdge(key(source), key(target), {}, key(id));
  // The order in which the links were added is that of the legs, which reordering would cross.
  layout(graph, { disableOptimalOrderHeuristic: true });

  const placed = [...widths.keys()].map((id) => ({ x: 0, y: 0, ...graph.node(key(id)), id }));
  const heights = [...new Set(placed.map(({ y }) => y))].sort((a, b) => a - b);
  const ranks = new Map(heights.map((y, rank) => [y, rank]));
  const passes = ({ id, source, target }: Pair) =>
    (graph.edge(key(source), key(target), key(id)).points ?? [])
      .slice(1, -1)
      .flatMap(({ x, y }) => (ranks.has(y) ? x : []));
  return {
    boxes: new Map(placed.map(({ id, x, y }) => [id, { x, rank: ranks.get(y) ?? 0 }])),
    links: new Map(pairs.map((pair) => [pair.id, passes(pair)])),
    width: graph.graph().width ?? 0,
  };
}

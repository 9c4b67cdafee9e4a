// Places an outline. Each scope is placed by itself, and a block is as large as its lanes need.
import type { Point } from "./edits";
import type { Leg } from "./graph";
import type { Item, Link, Scope } from "./outline";
import { rankBoxes } from "./ranking";

export type Rect = Point & { width: number; height: number };
/** A straight stretch of a link, past the boxes of one rank. */
export type Stretch = { x: number; top: number; bottom: number };

/** A placed item. Its coordinates are within its block, and `origin` is where that block is on the canvas. */
export interface Box extends Omit<Item, "lanes" | "position">, Rect {
  lanes?: Rect[];
  parent?: { block: string; lane: number };
  origin: Point;
  depth: number;
}

export interface Line extends Link {
  /** The stretches that the line passes, relative to the point where it leaves its source. */
  via: Stretch[];
}

export interface Layout {
  /** Each block comes before its members. */
  boxes: Map<string, Box>;
  lines: Line[];
}

const CARD = { width: 256, height: 68 };
const LEG = { width: 84, height: 26 };
const SIZES = {
  start: { width: 104, height: 34 },
  triggered: { width: 256, height: 52 },
  end: { width: 104, height: 34 },
  fail: { width: 200, height: 60 },
  missing: { width: 168, height: 34 },
  dot: { width: 8, height: 8 },
};
const GAP = { straight: 48, dot: 40 };
const LANE = { margin: 10, padding: 20, width: 200, height: 96 };

export function legX({ legs, width }: Pick<Box, "legs" | "width">, leg: Leg): number {
  if (leg === "error") return width - 16;
  return legs.includes(leg) ? ((legs.indexOf(leg) + 0.5) * width) / legs.length : width / 2;
}

export const onCanvas = (box: Box, rect: Rect = box): Rect =>
  rect === box
    ? { x: box.origin.x + box.x, y: box.origin.y + box.y, width: box.width, height: box.height }
    : { ...rect, x: box.origin.x + box.x + rect.x, y: box.origin.y + box.y + rect.y };

export function around(rects: Rect[]): Rect {
  const [x, y] = [Math.min(...rects.map((each) => each.x)), Math.min(...rects.map((each) => each.y))];
  const right = Math.max(...rects.map((each) => each.x + each.width));
  return { x, y, width: right - x, height: Math.max(...rects.map((each) => each.y + each.height)) - y };
}

export function layout(top: Scope): Layout {
  const { boxes, lines, members } = arrange(top, 0);
  honourPositions(top, boxes, lines);
  const all = new Map([...boxes, ...members].map((box) => [box.id, box]));
  for (const box of members) {
    const { x, y } = onCanvas(all.get(box.parent?.block ?? "") ?? box);
    box.origin = { x, y };
  }
  return { boxes: all, lines };
}

/**
 * Lays out one scope. `boxes` are its own, top to bottom; `members` and `lines` include those of its blocks.
 */
function arrange(scope: Scope, depth: number) {
  const sized = scope.items.map((item) => measure(item, depth));
  const byId = new Map(sized.map(({ box }) => [box.id, box]));
  const across = rankBoxes(scope, new Map(sized.map(({ box }) => [box.id, box.width])));
  const rankOf = ({ id }: Box) => across.boxes.get(id)?.rank ?? 0;
  const ranks = [...Map.groupBy(byId.values(), rankOf)].sort(([a], [b]) => a - b);
  for (const box of byId.values()) box.x = Math.round((across.boxes.get(box.id)?.x ?? 0) - box.width / 2);

  // The farther the links between two ranks go sideways, the more height they are given to do it in.
  const sideways = ranks.map(() => 0);
  const routes = scope.links.map((link) => {
    const [source, target] = [byId.get(link.source) as Box, byId.get(link.target) as Box];
    const first = rankOf(source);
    const passes = rankOf(target) > first ? (across.links.get(link.id) ?? []) : [];
    const columns = [source.x + legX(source, link.leg), ...passes];
    for (const [at, x] of columns.entries()) {
      const shift = Math.abs((columns[at + 1] ?? target.x + target.width / 2) - x);
      sideways[first + at] = Math.max(sideways[first + at] ?? 0, shift);
    }
    return { link, source, first, columns };
  });

  let height = 0;
  const rows = ranks.map(([, boxes], rank) => {
    for (const box of boxes) box.y = height;
    const row = { top: height, bottom: height + Math.max(...boxes.map((box) => box.height)) };
    const atEnd = depth > 0 && (rank === 0 || rank === ranks.length - 2);
    height =
      row.bottom +
      (atEnd ? GAP.dot : GAP.straight) +
      Math.round(Math.min(2 * Math.sqrt(sideways[rank] ?? 0), 64));
    return row;
  });

  const lines = routes.map(({ link, source, first, columns }): Line => {
    const [left = 0, start] = [columns[0], source.y + source.height];
    const via = columns.map((x, at) => {
      const { top = 0, bottom = 0 } = rows[first + at] ?? {};
      return { x: x - left, top: Math.max(top - start, 0), bottom: bottom - start };
    });
    return { ...link, via };
  });
  return {
    boxes: ranks.flatMap(([, boxes]) => boxes),
    members: sized.flatMap((each) => each.members),
    lines: [...lines, ...sized.flatMap((each) => each.lines)],
    width: across.width,
    height: rows.at(-1)?.bottom ?? 0,
  };
}

function measure({ lanes, position: _position, ...item }: Item, depth: number) {
  const box: Box = { ...item, ...CARD, x: 0, y: 0, origin: { x: 0, y: 0 }, depth };
  if (item.kind !== "node") Object.assign(box, SIZES[item.triggered ? "triggered" : item.kind]);
  else if (item.legs.some((leg) => leg !== "next")) {
    box.width = Math.max(CARD.width, item.legs.length * LEG.width);
    box.height += LEG.height;
  }
  if (!lanes) return { box, members: [], lines: [] };

  const inner = lanes.map((lane) => arrange(lane, depth + 1));
  const height = Math.max(LANE.height, ...inner.map((each) => each.height));
  const least = lanes.length === 1 ? CARD.width + 2 * LANE.padding : LANE.width;
  let x = LANE.margin;
  box.lanes = inner.map((each, lane) => {
    const rect = {
      x,
      y: CARD.height,
      width: Math.max(least, Math.ceil(each.width) + 2 * LANE.padding),
      height,
    };
    for (const member of each.boxes) {
      member.parent = { block: item.id, lane };
      member.x += x + (rect.width - each.width) / 2;
      member.y = rect.y + (member.id === lanes[lane]?.items[1]?.id ? height - member.height : member.y);
    }
    x += rect.width + LANE.margin;
    // Its two dots sit on its border.
    return { ...rect, y: rect.y + SIZES.dot.height / 2, height: height - SIZES.dot.height };
  });
  box.width = Math.max(x, CARD.width + 2 * (LANE.padding + LANE.margin));
  box.height += height + LANE.margin;
  const members: Box[] = inner.flatMap((each) => [...each.boxes, ...each.members]);
  const lines: Line[] = inner.flatMap((each) => each.lines);
  return { box, members, lines };
}

/**
 * Moves the nodes that have a position there. The others keep their distance from what leads to them, and
 * what would then be covered gives way downwards, on the screen only.
 */
function honourPositions({ items, links }: Scope, boxes: Box[], lines: Line[]) {
  const given = new Map(items.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
  const automatic = new Map(boxes.map((box) => [box.id, { ...box }]));
  const shiftOf = (id: string, to: Point) => {
    const { x = 0, y = 0 } = automatic.get(id) ?? {};
    return { x: to.x - x, y: to.y - y };
  };
  const anchor = boxes.find(({ id }) => given.has(id));
  if (!anchor) return;
  const into = Map.groupBy(links, (link) => link.target);
  const placed = new Map<string, Box>();

  for (const box of boxes) {
    const before = (into.get(box.id) ?? []).flatMap((link) => placed.get(link.source) ?? []);
    const lowest = before.toSorted((a, b) => a.y + a.height - b.y - b.height).at(-1);
    const shift = lowest ? shiftOf(lowest.id, lowest) : shiftOf(anchor.id, given.get(anchor.id) ?? anchor);
    const following = { x: box.x + shift.x, y: box.y + shift.y };
    Object.assign(box, given.get(box.id) ?? following);
    const isPushed = lowest && lowest.kind === "node" && lowest.y !== given.get(lowest.id)?.y;
    if (isPushed) box.y = Math.max(box.y, lowest.y + lowest.height + GAP.straight);
    for (const other of [...placed.values()].sort((a, b) => a.y - b.y)) {
      if (overlap(box, other)) box.y = other.y + other.height + GAP.straight;
    }
    placed.set(box.id, box);
  }

  // A way around other nodes is of use only while both of its ends are about where it was made for.
  for (const line of lines) {
    const [source, target] = [placed.get(line.source), placed.get(line.target)];
    if (!source || !target) continue;
    const [one, other] = [shiftOf(source.id, source), shiftOf(target.id, target)];
    if (Math.hypot(one.x - other.x, one.y - other.y) > CARD.width) line.via = [];
  }
}

export function overlap(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

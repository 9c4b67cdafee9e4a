// Finds the drop target under the pointer during a drag.
import { mayMove, type Point, portAfter } from "./edits";
import type { Graph, Port } from "./graph";
import { type Box, type Layout, legX, onCanvas, overlap } from "./layout";
import { trace } from "./linkPaths";

/** A "+": a port, where it stands, and the boxes on either side of it. */
export interface Slot extends Point {
  port: Port;
  source: Box;
  target?: Box;
}

const spot = (point: Point) => ({ ...point, width: 0, height: 0 });

function slotsOf({ boxes, lines }: Layout): Slot[] {
  const leaving = Map.groupBy(lines, (line) => line.source);
  return [...boxes.values()].flatMap((source) => {
    const { x, y, height } = onCanvas(source);
    const own = leaving.get(source.id) ?? [];
    const onLines = own.flatMap(({ port, leg, via, target: id }) => {
      const target = boxes.get(id) as Box;
      const end = onCanvas(target);
      const from = { x: x + legX(source, leg), y: y + height };
      return port
        ? { ...trace(from, { x: end.x + end.width / 2, y: end.y }, via).middle, port, source, target }
        : [];
    });
    const free =
      source.kind === "dot" ? [] : source.legs.filter((leg) => !own.some((line) => line.leg === leg));
    const onLegs = free.map((leg) => ({
      x: x + legX(source, leg),
      y: y + height + 24,
      port: { from: source.id, leg },
      source,
    }));
    return [...onLines, ...onLegs];
  });
}

/** Returns the innermost box at a point, and the lane of it that the point is in, if any. */
export function boxAt({ boxes }: Layout, point: Point, skip: (box: Box) => boolean = () => false) {
  const box = [...boxes.values()].findLast((each) => {
    const { x, y, width, height } = onCanvas(each);
    const margin = each.kind === "dot" ? 14 : 6;
    const near = { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
    return !skip(each) && overlap(near, spot(point));
  });
  const lane = box?.lanes?.findIndex((rect) => overlap(onCanvas(box, rect), spot(point))) ?? -1;
  return box && { box, lane: lane < 0 ? undefined : lane };
}

/** Returns the slot that something dropped here would take. Inside a lane there always is one. */
export function slotAt(graph: Graph, layout: Layout, point: Point, moving: string[]): Slot | undefined {
  const isCarried = ({ id }: Box) => moving.includes(id);
  const isInside = (box: Box | undefined): boolean =>
    !!box && (isCarried(box) || isInside(layout.boxes.get(box.parent?.block ?? "")));
  const under = boxAt(layout, point, isInside);
  const lane = under?.lane === undefined ? under?.box.parent : { block: under.box.id, lane: under.lane };
  const distance = (slot: Slot) => Math.hypot(slot.x - point.x, slot.y - point.y);
  const slots = slotsOf(layout)
    .filter(({ source: { parent } }) => parent?.block === lane?.block && parent?.lane === lane?.lane)
    .sort((a, b) => distance(a) - distance(b));
  const [nearest] = slots;
  if (lane || (nearest && distance(nearest) < (moving.length ? 28 : 72))) return nearest;
  if (moving.length || under?.box.kind !== "node") return undefined;
  const { leg } = portAfter(graph, under.box.id);
  return slots.find(({ source, port }) => source === under.box && "leg" in port && port.leg === leg);
}

/** Tells whether a drop here would move the nodes. It is false where they are already. */
export function isElsewhere(graph: Graph, slot: Slot, moving: string[]): boolean {
  return mayMove(graph, moving, slot.port) && !moving.includes(slot.target?.id ?? "");
}

import type { Point } from "./edits";
import type { Stretch } from "./layout";

const ARROW = 6;
const STUB = 24;
/** The distance that an upward link keeps to the side: a little more than half a card. */
const DETOUR = 164;

/**
 * Returns a link's SVG path, and the place of its "+": near its source, where no other link has joined it
 * yet.
 */
export function trace(from: Point, to: Point, via: Stretch[] = []): { path: string; middle: Point } {
  if (to.y < from.y) return upwards(from, to);
  const stretches = via
    .map(({ x, top, bottom }) => ({ x: from.x + x, top: from.y + top, bottom: from.y + bottom }))
    .filter(({ bottom }) => bottom < to.y - 3 * ARROW);
  const last = { x: to.x, top: to.y - ARROW, bottom: to.y };
  const [next = last] = stretches.slice(1);
  let at = { x: from.x, y: stretches[0]?.bottom ?? from.y };
  const isLong = at.y > from.y + 2 * STUB;
  const middle = isLong
    ? { x: from.x, y: from.y + STUB }
    : { x: (at.x + next.x) / 2, y: (at.y + next.top) / 2 };
  let path = `M${from.x} ${from.y}V${at.y}`;
  for (const { x, top, bottom } of [...stretches.slice(1), last]) {
    const pull = (top - at.y) * 0.7;
    path += `C${at.x} ${at.y + pull} ${x} ${top - pull} ${x} ${top}V${bottom}`;
    at = { x, y: bottom };
  }
  return { path, middle };
}

function upwards(from: Point, to: Point) {
  const x = Math.abs(to.x - from.x) > 1.6 * DETOUR ? (from.x + to.x) / 2 : Math.max(from.x, to.x) + DETOUR;
  const [below, above] = [from.y + STUB, to.y - STUB];
  const [out, back] = [Math.sign(x - from.x) * STUB, Math.sign(to.x - x) * STUB];
  const path = [
    `M${from.x} ${from.y}Q${from.x} ${below} ${from.x + out} ${below}H${x - out}Q${x} ${below} ${x} ${from.y}`,
    `V${to.y}Q${x} ${above} ${x + back} ${above}H${to.x - back}Q${to.x} ${above} ${to.x} ${to.y}`,
  ];
  return { path: path.join(""), middle: { x, y: (from.y + to.y) / 2 } };
}

export function arrowhead({ x, y }: Point): string {
  return `M${x} ${y}l-4.5 ${-ARROW - 1}h9z`;
}

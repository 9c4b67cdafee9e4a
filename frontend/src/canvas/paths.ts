import type { Point } from "./edits";
import type { Stretch } from "./layout";

const ARROW = 6;

/** A link's SVG path, and the middle of its first bend, where its "+" stands. */
export function trace(from: Point, to: Point, via: Stretch[] = []): { path: string; middle: Point } {
  const stretches = via
    .map(({ x, top, bottom }) => ({ x: from.x + x, top: from.y + top, bottom: from.y + bottom }))
    .filter(({ bottom }) => bottom < to.y - 3 * ARROW);
  const stops = [...stretches.slice(1), { x: to.x, top: to.y - ARROW, bottom: to.y }];
  let at = { x: from.x, y: stretches[0]?.bottom ?? from.y };
  const middle = { x: (at.x + (stops[0]?.x ?? 0)) / 2, y: (at.y + (stops[0]?.top ?? 0)) / 2 };
  let path = `M${from.x} ${from.y}V${at.y}`;
  for (const { x, top, bottom } of stops) {
    const pull = top > at.y ? (top - at.y) * 0.7 : 60 + Math.sqrt(at.y - top) * 4;
    path += `C${at.x} ${at.y + pull} ${x} ${top - pull} ${x} ${top}V${bottom}`;
    at = { x, y: bottom };
  }
  return { path, middle };
}

export function arrowhead({ x, y }: Point): string {
  return `M${x} ${y}l-4.5 ${-ARROW - 1}h9z`;
}

import { useReactFlow, useViewportStore, type Viewport } from "@xyflow/react";
import { useLayoutEffect, useRef } from "react";
import { around, type Layout, onCanvas, type Rect } from "./layout";

export const MIN_ZOOM = 0.05;
const READABLE_ZOOM = 0.7;
const MARGIN = 36;
/** The height of a block's head, which is brought into view in place of a block that may be too tall. */
const HEAD = 120;

type Size = { width: number; height: number };

/**
 * Returns the viewport that centres the whole graph, or shows its start if that would need too small a zoom.
 */
function fitted({ boxes }: Layout, size: Size, least: number): Viewport {
  const all = around([...boxes.values()].filter((box) => !box.parent));
  const margin = Math.min(MARGIN, size.height / 20);
  const [across, down] = [(size.width - 2 * margin) / all.width, (size.height - 2 * margin) / all.height];
  const zoom = Math.max(Math.min(1, across, Math.max(down, least)), least * 0.8, MIN_ZOOM);
  const first = boxes.values().next().value ?? all;
  const spare = Math.max(all.width - (size.width - 2 * margin) / zoom, 0) / 2;
  const centre = all.x + all.width / 2;
  const middle = Math.min(Math.max(first.x + first.width / 2, centre - spare), centre + spare);
  const top = Math.max(margin, Math.min((size.height - all.height * zoom) / 2, 3 * margin));
  return { x: size.width / 2 - middle * zoom, y: top - all.y * zoom, zoom };
}

function revealing(rect: Rect, { x, y, zoom }: Viewport, size: Size): Viewport {
  const shift = (start: number, length: number, room: number) => {
    const isSeen = length > room ? start < room && start + length > 0 : start >= 0 && start + length <= room;
    return isSeen ? 0 : (room - length) / 2 - start;
  };
  return {
    x: x + shift(x + rect.x * zoom, rect.width * zoom, size.width),
    y: y + shift(y + rect.y * zoom, Math.min(rect.height + MARGIN, HEAD) * zoom, size.height),
    zoom,
  };
}

/** Keeps the graph in the middle until the user takes over, and a newly selected node in sight. */
export function useView(layout: Layout, selected: string | undefined, compact: boolean) {
  const flow = useReactFlow();
  const width = useViewportStore((view) => view.width);
  const height = useViewportStore((view) => view.height);
  const isHeld = useRef(false);
  const revealed = useRef<string>(undefined);

  useLayoutEffect(() => {
    if (!width || !height || !flow.viewportInitialized) return;
    const size = { width, height };
    const view = isHeld.current ? flow.getViewport() : fitted(layout, size, compact ? 0 : READABLE_ZOOM);
    const box =
      isHeld.current && selected === revealed.current ? undefined : layout.boxes.get(selected ?? "");
    const shown = box ? revealing(onCanvas(box), view, size) : view;
    if (box || !selected) revealed.current = selected;
    if (shown.x !== view.x || shown.y !== view.y) isHeld.current = true;
    else if (isHeld.current) return;
    flow.setViewport(shown);
  }, [flow, layout, selected, compact, width, height]);

  return {
    hold() {
      isHeld.current = true;
    },
    release() {
      isHeld.current = false;
    },
    show(id?: string) {
      const [box, view] = [layout.boxes.get(id ?? ""), flow.getViewport()];
      const shown = box ? revealing(onCanvas(box), view, { width, height }) : view;
      if (shown.x === view.x && shown.y === view.y) return;
      isHeld.current = true;
      flow.setViewport(shown);
    },
    fit() {
      isHeld.current = true;
      flow.setViewport(fitted(layout, { width, height }, 0), { duration: 200 });
    },
  };
}

import { useReactFlow } from "@xyflow/react";
import type { KeyboardEvent, RefObject } from "react";
import type { Point } from "./edits";
import { outermost, START } from "./graph";
import { type Box, onCanvas } from "./layout";
import type { Editor, Scene } from "./useEditor";

const NUDGE = 16;
const DIRECTIONS: Record<string, Point> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

const isBusy = (element: Element | null) => !!element?.closest("input, dialog");

/** Focuses a node. If there is no such node, it focuses the canvas, so that its keys go on working. */
export function focusNode(root: HTMLElement | null, id?: string) {
  (root?.querySelector<HTMLElement>(`.react-flow__node[data-id="${id}"]`) ?? root)?.focus({
    preventScroll: true,
  });
}

function topOf(box: Box): Point {
  const { x, y, width } = onCanvas(box);
  return { x: x + width / 2, y };
}

/** Returns the nearest node in a direction. Distance sideways counts for more than distance ahead. */
function neighbour({ layout }: Scene, id: string, direction: Point): string | undefined {
  const from = topOf(layout.boxes.get(id) ?? (layout.boxes.get(START) as Box));
  const costs = [...layout.boxes.values()].flatMap((box) => {
    const [x, y] = [topOf(box).x - from.x, topOf(box).y - from.y];
    const [ahead, aside] = [x * direction.x + y * direction.y, Math.abs(x * direction.y + y * direction.x)];
    return box.kind === "node" && ahead > 4
      ? { id: box.id, cost: ahead + aside * (direction.x ? 4 : 0.25) }
      : [];
  });
  return costs.sort((a, b) => a.cost - b.cost)[0]?.id;
}

/** Handles the canvas's keys, which `KeyHelp` lists. */
export function useKeys(root: RefObject<HTMLElement | null>, scene: Scene, editor?: Editor) {
  const flow = useReactFlow();
  const { graph, layout, selected, select } = scene;

  function go(from: string, direction: Point, adding: boolean) {
    const id = neighbour(scene, from, direction);
    if (!id) return;
    select(adding ? [...new Set([...selected, id])] : [id]);
    focusNode(root.current, id);
  }

  function nudge({ x, y }: Point) {
    const boxes = outermost(graph, selected).flatMap((id) => layout.boxes.get(id) ?? []);
    const free = boxes.filter((box) => !box.parent);
    const points = new Map(free.map((box) => [box.id, { x: box.x + x * NUDGE, y: box.y + y * NUDGE }]));
    if (points.size) editor?.putDown(points, `nudge:${selected}`);
  }

  function offer() {
    const port = editor?.defaultPort();
    const box = port && layout.boxes.get("from" in port ? port.from : port.block);
    if (port && box) editor?.offer(port, flow.flowToScreenPosition({ ...topOf(box), y: topOf(box).y + 68 }));
  }

  function actionOf({ key, target, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent) {
    const element = target as HTMLElement;
    const focused = element.matches(".react-flow__node") ? element.dataset.id : undefined;
    const [direction, hasControl] = [DIRECTIONS[key], ctrlKey || metaKey];
    if (direction && hasControl) return () => nudge(direction);
    if (direction && !altKey) return () => go(selected.at(-1) ?? focused ?? START, direction, shiftKey);
    if (focused && (key === "Enter" || key === " ")) {
      const toggled = selected.includes(focused)
        ? selected.filter((id) => id !== focused)
        : [...selected, focused];
      return () => select(shiftKey ? toggled : [focused]);
    }
    const remove = () => {
      root.current?.focus();
      editor?.remove();
    };
    const actions: Record<string, (() => void) | undefined> = hasControl
      ? { a: () => select([...graph.nodes.keys()]), d: editor?.duplicate }
      : {
          escape: () => select([]),
          delete: editor && remove,
          backspace: editor && remove,
          n: editor && offer,
        };
    return altKey ? undefined : actions[key.toLowerCase()];
  }

  return (event: KeyboardEvent) => {
    const action = event.defaultPrevented || isBusy(event.target as Element) ? undefined : actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  };
}

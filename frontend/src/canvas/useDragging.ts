import { type FinalConnectionState, type NodeChangeset, useReactFlow } from "@xyflow/react";
import { type DragEvent, useMemo, useState } from "react";
import { DRAGGED_TYPE } from "./Choices";
import { isElsewhere, type Slot, slotAt } from "./dropTargets";
import type { Point } from "./edits";
import type { FlowNode } from "./elements";
import { outermost } from "./graph";
import type { Editor, Scene } from "./useEditor";

type Pointer = MouseEvent | TouchEvent | DragEvent;

function onScreen(event: Pointer): Point {
  const { clientX = 0, clientY = 0 } = ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
  return { x: clientX, y: clientY };
}

/**
 * Handles the dragging of nodes, connections and palette entries. The definition changes only on the drop.
 */
export function useDragging(
  { graph, layout, contract, presets }: Scene,
  editor: Editor,
  resting: FlowNode[],
) {
  const flow = useReactFlow();
  const [carried, setCarried] = useState(new Map<string, Point>());
  const [aim, setAim] = useState<Slot>();

  const nodes = useMemo(() => {
    if (!carried.size) return resting;
    return resting.map((node) => {
      const position = carried.get(node.id);
      // A block that was raised would cover its own members.
      return position ? { ...node, position, zIndex: node.data.box.lanes ? node.zIndex : 100 } : node;
    });
  }, [resting, carried]);

  const pointOf = (event: Pointer) => flow.screenToFlowPosition(onScreen(event));
  const idsOf = (dragged: FlowNode[]) =>
    outermost(
      graph,
      dragged.map(({ id }) => id),
    );

  function follow(changes: NodeChangeset<FlowNode>) {
    const moves = changes.getByType("position").filter((change) => change.dragging);
    if (moves.length)
      setCarried(new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : []))));
  }

  function onNodeDrag(event: Pointer, _node: FlowNode, dragged: FlowNode[]) {
    const slot = slotAt(graph, layout, pointOf(event), idsOf(dragged));
    setAim(slot && isElsewhere(graph, slot, idsOf(dragged)) ? slot : undefined);
  }

  function onNodeDragStop(event: Pointer, _node: FlowNode, dragged: FlowNode[]) {
    const ids = idsOf(dragged);
    const slot = slotAt(graph, layout, pointOf(event), ids);
    if (slot && isElsewhere(graph, slot, ids)) editor.move(ids, slot.port);
    else if (!slot?.source.parent) {
      const points = dragged.map(({ id, position }): [string, Point] => {
        const { x = 0, y = 0 } = layout.boxes.get(id)?.origin ?? {};
        return [id, { x: x + position.x, y: y + position.y }];
      });
      editor.putDown(new Map(points.filter(([id]) => ids.includes(id))));
    }
    setCarried(new Map());
    setAim(undefined);
  }

  function onConnectEnd(event: Pointer, { fromHandle }: FinalConnectionState) {
    const legs = layout.boxes.get(fromHandle?.nodeId ?? "")?.legs;
    const leg = fromHandle?.id === "error" ? "error" : legs?.[Number(fromHandle?.id)];
    if (fromHandle && leg) editor.connectAt(fromHandle.nodeId, leg, pointOf(event), onScreen(event));
  }

  function onDragOver(event: DragEvent) {
    if (!event.dataTransfer.types.includes(DRAGGED_TYPE)) return;
    event.preventDefault();
    setAim(slotAt(graph, layout, pointOf(event), []));
  }

  function onDrop(event: DragEvent) {
    const key = event.dataTransfer.getData(DRAGGED_TYPE);
    const type =
      contract.nodes.find((each) => each.type === key) ?? presets.find((each) => each.key === key)?.type;
    if (!type) return;
    event.preventDefault();
    const point = pointOf(event);
    const alone = graph.nodes.size ? { x: point.x - 32, y: point.y - 32 } : undefined;
    editor.add(type, slotAt(graph, layout, point, [])?.port ?? alone);
    setAim(undefined);
  }

  const onDragLeave = () => setAim(undefined);
  return {
    nodes,
    aim,
    follow,
    handlers: { onNodeDrag, onNodeDragStop, onConnectEnd, onDragOver, onDragLeave, onDrop },
  };
}

// A definition is drawn in four steps: graph.ts reads it, outline.ts says what to draw, layout.ts where, and
// elements.ts hands that to React Flow. Edits go the other way as pure functions, in edits.ts.

import {
  Background,
  MiniMap,
  type NodeChangeset,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  ViewportPortal,
} from "@xyflow/react";
import type { Preset } from "./Choices";
import "@xyflow/react/base.css";
import { useId, useMemo, useRef, useState } from "react";
import { t } from "../shared/i18n";
import type { Contract, Dsl } from "../shared/types";
import { Button, Failure } from "../shared/ui";
import { Card, Terminal } from "./Cards";
import { Controls, SelectionBar } from "./Controls";
import { type FlowEdge, type FlowNode, flowEdges, flowNodes, type Marks } from "./elements";
import { readGraph, START } from "./graph";
import { DrawnLink, Link } from "./Links";
import { around, type Layout, layout as place } from "./layout";
import { outline } from "./outline";
import { Palette } from "./Palette";
import { Picker } from "./Picker";
import { useCallbacks, useStable, useStableList } from "./stable";
import { useClipboard } from "./useClipboard";
import { useDragging } from "./useDragging";
import { EditorContext, type Scene, useEditor } from "./useEditor";
import { focusNode, useKeys } from "./useKeys";
import { MIN_ZOOM, useView } from "./useView";
import "./canvas.css";
import "./cards.css";

interface CanvasProps {
  dsl: Dsl;
  contract: Contract;
  marks?: Marks;
  selected?: string[];
  onSelect?: (ids: string[]) => void;
  /** Called for a click on Start, which is no node of the definition and so cannot be selected. */
  onStartClick?: () => void;
  /** Receives each edit. Without it, the canvas is read-only. */
  onEdit?: Scene["onEdit"];
  /** Lets nodes be copied, even where they cannot be edited. It takes the page's copy and paste keys. */
  copyable?: boolean;
  /** The entries that a search of the palette finds besides the node types. */
  presets?: Preset[];
  /** Draws a small picture, which shows the whole graph and has no controls. */
  compact?: boolean;
}

const NODE_TYPES = { card: Card, terminal: Terminal };
const EDGE_TYPES = { link: Link };
const ADDING_KEYS = ["Shift", "Control", "Meta"];
/** The numbers of nodes from which there is a minimap, and from which only visible nodes are rendered. */
const [MINIMAP_FROM, CULLING_FROM] = [15, 60];
const [NO_MARKS, NOTHING]: [Marks, never[]] = [{}, []];
const ignore = () => {};
const minimapClass = ({ data }: FlowNode) =>
  `group-${data.group} ${data.box.lanes ? "block" : data.box.kind}`;

function centredBelow({ boxes }: Layout) {
  const { x, y, width, height } = around([...boxes.values()]);
  return { left: x + width / 2, top: y + height };
}

export function Canvas(props: CanvasProps) {
  return (
    <ReactFlowProvider>
      <Flow {...props} />
    </ReactFlowProvider>
  );
}

function Flow({
  dsl,
  contract,
  marks = NO_MARKS,
  selected: given = NOTHING,
  onSelect,
  onStartClick,
  onEdit,
  copyable = false,
  presets = NOTHING,
  compact = false,
}: CanvasProps) {
  const root = useRef<HTMLDivElement>(null);
  const id = useId();
  // An edit would overwrite whatever stands there in place of a list.
  const unreadable = ["nodes", "edges"].find((key) => dsl[key] != null && !Array.isArray(dsl[key]));
  const isEditing = !!onEdit && !unreadable;

  const graph = readGraph(dsl, contract);
  const shape = useStable(useMemo(() => outline(graph, isEditing), [graph, isEditing]));
  const layout = useMemo(() => place(shape), [shape]);

  const selected = useMemo(() => given.filter((each) => graph.nodes.has(each)), [given, graph]);
  const [lineId, setLineId] = useState<string>();
  const line = selected.length ? undefined : layout.lines.find((each) => each.id === lineId);
  function select(ids: string[]) {
    setLineId(undefined);
    onSelect?.(ids);
  }

  const scene: Scene = { dsl, contract, presets, graph, layout, selected, line, select, onEdit };
  const { editor: always, offer, setOffer, refusal, setRefusal, ...notice } = useEditor(scene);
  const editor = isEditing ? always : undefined;
  const resting = useStableList(
    useMemo(() => flowNodes(graph, layout, marks, selected), [graph, layout, marks, selected]),
  );
  const edges = useStableList(
    useMemo(() => flowEdges(graph, layout, marks, line?.id), [graph, layout, marks, line]),
  );
  const { nodes, aim, follow, handlers } = useDragging(scene, always, resting);
  const view = useView(layout, selected.length === 1 ? selected[0] : undefined, compact);
  const onKeyDown = useKeys(root, scene, editor);
  const clipboard = useClipboard(root, scene, editor, copyable);
  const [isMultiSelecting, setGathering] = useState(false);

  function onNodesChange(changes: NodeChangeset<FlowNode>) {
    follow(changes);
    const toggled = changes.getByType("select").filter((change) => change.selected || !isMultiSelecting);
    const kept = selected.filter((each) => !toggled.some((change) => change.id === each));
    if (toggled.length) select([...kept, ...toggled.flatMap((change) => (change.selected ? change.id : []))]);
  }

  const stable = useCallbacks({
    ...handlers,
    onNodesChange,
    onNodeDragStart: view.hold,
    onMove: (event: unknown) => event && view.hold(),
    onPaneClick: () => select([]),
    onNodeClick: (_event: unknown, node: FlowNode) => node.id === START && onStartClick?.(),
    onEdgeClick: (_event: unknown, edge: FlowEdge) => {
      select([]);
      setLineId(edge.id);
    },
  });
  const { onNodesChange: _nodes, onMove, onPaneClick, onNodeClick, ...editing } = stable;

  return (
    <EditorContext value={editor}>
      <section
        ref={root}
        className={`canvas ${compact ? "compact" : ""} ${editor ? "editing" : ""}`}
        aria-label={t("Canvas")}
        tabIndex={-1}
        onKeyDown={onKeyDown}
      >
        {editor && <Palette contract={contract} presets={presets} editor={editor} />}
        <ReactFlow<FlowNode, FlowEdge>
          id={id}
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          connectionLineComponent={DrawnLink}
          onNodesChange={stable.onNodesChange}
          onMove={onMove}
          onPaneClick={onPaneClick}
          onNodeClick={onStartClick && onNodeClick}
          {...(editor && editing)}
          // Dragging a connection's end is off without this. It ends in onConnectEnd, as a new one does.
          onReconnect={editor && ignore}
          nodesDraggable={isEditing}
          nodesConnectable={isEditing}
          nodesFocusable={!!onSelect}
          elementsSelectable={!!onSelect}
          edgesFocusable={false}
          connectOnClick={false}
          connectionRadius={0}
          connectionDragThreshold={4}
          nodeDragThreshold={4}
          deleteKeyCode={null}
          panActivationKeyCode={null}
          multiSelectionKeyCode={ADDING_KEYS}
          selectionOnDrag={isMultiSelecting}
          panOnDrag={!isMultiSelecting}
          disableKeyboardA11y
          onlyRenderVisibleElements={graph.nodes.size >= CULLING_FROM}
          zIndexMode="manual"
          minZoom={MIN_ZOOM}
          maxZoom={1.6}
          panOnScroll={!compact}
          zoomOnScroll={false}
          zoomOnDoubleClick={false}
          preventScrolling={!compact}
          onFocus={({ target }) =>
            target.matches(":focus-visible") &&
            view.show(target.closest<HTMLElement>(".react-flow__node")?.dataset.id)
          }
        >
          <Background gap={20} size={1.5} />
          {!compact && (
            <Controls {...{ view, editor, clipboard, isMultiSelecting }} onGather={setGathering} />
          )}
          {!compact && graph.nodes.size >= MINIMAP_FROM && (
            <MiniMap<FlowNode>
              pannable
              zoomable
              width={132}
              height={132}
              nodeBorderRadius={12}
              nodeClassName={minimapClass}
              ariaLabel={t("Overview")}
            />
          )}
          {clipboard && selected.length > 0 && nodes === resting && (
            <SelectionBar
              selected={selected}
              editor={editor}
              clipboard={clipboard}
              onRemove={() => {
                root.current?.focus();
                editor?.remove();
              }}
            />
          )}
          <ViewportPortal>
            {aim && <div className="canvas-aim" style={{ left: aim.x, top: aim.y }} />}
            {editor && !graph.nodes.size && (
              <div className="canvas-hint" style={centredBelow(layout)}>
                <h2>{t("What should happen first?")}</h2>
                <p>{t("Choose a node from the palette, or press +. It is connected for you.")}</p>
              </div>
            )}
          </ViewportPortal>
          <Panel position="top-center" className="canvas-notices">
            {unreadable && (
              <p className="message warning" role="status">
                {t("“{key}” is not a list, so it cannot be drawn. Mend it in the definition’s JSON.", {
                  key: unreadable,
                })}
              </p>
            )}
            {notice.sentences.length > 0 && (
              <div className="message warning canvas-consequences" role="alert">
                <div>
                  {notice.sentences.map((sentence) => (
                    <p key={sentence}>{sentence}</p>
                  ))}
                </div>
                <Button className="small quiet" icon="close" label={t("Dismiss")} onClick={notice.dismiss} />
              </div>
            )}
            <Failure error={refusal} onDismiss={() => setRefusal(undefined)} />
          </Panel>
        </ReactFlow>
        {editor && offer && (
          <Picker
            offer={offer}
            graph={graph}
            contract={contract}
            presets={presets}
            selected={selected}
            editor={editor}
            onPaste={(port) => clipboard?.paste(port)}
            onClose={() => {
              setOffer(undefined);
              focusNode(root.current, selected.at(-1));
            }}
          />
        )}
      </section>
    </EditorContext>
  );
}

import { NodeToolbar, Panel, Position, useReactFlow, useViewportStore } from "@xyflow/react";
import { useState } from "react";
import { t } from "../shared/i18n";
import { Button, Dialog } from "../shared/ui";
import type { Editor } from "./useEditor";
import type { useView } from "./useView";

export function Controls({ view, editor }: { view: ReturnType<typeof useView>; editor?: Editor }) {
  const flow = useReactFlow();
  const zoom = useViewportStore((state) => Math.round(state.transform[2] * 100));
  const [isHelping, setHelping] = useState(false);
  const zoomTo = (percent: number) => () => {
    view.hold();
    flow.zoomTo(percent / 100, { duration: 120 });
  };
  const tidy = () => {
    view.release();
    editor?.tidy();
  };
  return (
    <Panel position="bottom-left" className="canvas-bar">
      <Button className="small quiet" icon="remove" label={t("Zoom out")} onClick={zoomTo(zoom / 1.25)} />
      <Button className="small quiet canvas-zoom" label={t("Actual size")} onClick={zoomTo(100)}>
        {zoom}%
      </Button>
      <Button className="small quiet" icon="add" label={t("Zoom in")} onClick={zoomTo(zoom * 1.25)} />
      <Button className="small quiet" icon="fit_screen" label={t("Show all")} onClick={view.fit} />
      {editor && (
        <>
          <hr />
          <Button className="small quiet" icon="account_tree" onClick={tidy}>
            {t("Tidy")}
          </Button>
          <Button
            className="small quiet canvas-keys-button"
            icon="keyboard"
            label={t("Keys")}
            onClick={() => setHelping(true)}
          />
        </>
      )}
      {isHelping && <KeyHelp onClose={() => setHelping(false)} />}
    </Panel>
  );
}

export function SelectionBar({
  selected,
  editor,
  onRemove,
}: {
  selected: string[];
  editor: Editor;
  onRemove: () => void;
}) {
  return (
    <NodeToolbar
      nodeId={selected}
      isVisible
      position={Position.Top}
      align="start"
      offset={6}
      className="canvas-bar slight nopan"
    >
      <Button
        className="small quiet"
        icon="content_copy"
        label={t("Duplicate the selection")}
        onClick={editor.duplicate}
      />
      <Button
        className="small quiet danger"
        icon="delete"
        label={t("Delete the selection")}
        onClick={onRemove}
      />
    </NodeToolbar>
  );
}

function KeyHelp({ onClose }: { onClose: () => void }) {
  const control = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
  const keys = [
    ["← ↑ → ↓", t("Go from node to node")],
    ["Shift + ← ↑ → ↓", t("Select several, as with Shift and a click or a drag")],
    ["N", t("Add a node after the selected one, or connect it")],
    ["Tab, Enter", t("The same for each of its routes, and for its errors")],
    [`${control} + ← ↑ → ↓`, t("Move the selection")],
    [`${control} + C, X, V`, t("Copy, cut, and paste after the selected node")],
    [`${control} + D`, t("Duplicate the selection")],
    [`${control} + A`, t("Select all")],
    ["Delete", t("Delete the selection")],
    ["Esc", t("Select nothing")],
  ];
  return (
    <Dialog title={t("Keys")} onClose={onClose}>
      <dl className="facts">
        {keys.flatMap(([key, meaning]) => [
          <dt key={key}>
            <kbd>{key}</kbd>
          </dt>,
          <dd key={meaning}>{meaning}</dd>,
        ])}
      </dl>
    </Dialog>
  );
}

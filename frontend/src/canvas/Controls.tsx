import { NodeToolbar, Panel, Position, useReactFlow, useViewportStore } from "@xyflow/react";
import { useState } from "react";
import { t } from "../shared/i18n";
import { Button, Dialog } from "../shared/ui";
import type { Clipboard } from "./useClipboard";
import type { Editor } from "./useEditor";
import type { useView } from "./useView";

interface Props {
  view: ReturnType<typeof useView>;
  editor?: Editor;
  /** Missing where nodes cannot be copied. */
  clipboard?: Clipboard;
  /** Whether clicks and drags add to the selection, as they do with Shift. */
  isMultiSelecting: boolean;
  onGather: (isMultiSelecting: boolean) => void;
}

export function Controls({ view, editor, clipboard, isMultiSelecting, onGather }: Props) {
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
      <Button
        className="small quiet"
        icon="remove"
        repeats
        label={t("Zoom out")}
        onClick={zoomTo(zoom / 1.25)}
      />
      <Button className="small quiet canvas-zoom" label={t("Actual size")} onClick={zoomTo(100)}>
        {zoom}%
      </Button>
      <Button className="small quiet" icon="add" repeats label={t("Zoom in")} onClick={zoomTo(zoom * 1.25)} />
      <Button className="small quiet" icon="fit_screen" label={t("Show all")} onClick={view.fit} />
      {clipboard && (
        <>
          <hr />
          <Button
            className="small quiet"
            icon="select"
            label={t("Select several")}
            aria-pressed={isMultiSelecting}
            onClick={() => onGather(!isMultiSelecting)}
          />
        </>
      )}
      {editor && (
        <>
          <Button
            className="small quiet"
            icon="content_paste"
            label={t("Paste")}
            onClick={() => clipboard?.paste()}
          />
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

export function SelectionBar(props: {
  selected: string[];
  editor?: Editor;
  clipboard: Clipboard;
  onRemove: () => void;
}) {
  const { selected, editor, clipboard, onRemove } = props;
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
        icon={clipboard.isCopied ? "check" : "content_copy"}
        label={clipboard.isCopied ? t("Copied") : t("Copy the selection")}
        onClick={clipboard.copy}
      />
      {editor && (
        <>
          <Button
            className="small quiet"
            icon="content_cut"
            label={t("Cut the selection")}
            onClick={clipboard.cut}
          />
          <Button
            className="small quiet"
            icon="library_add"
            label={t("Duplicate the selection")}
            onClick={editor.duplicate}
          />
          <Button
            className="small quiet danger"
            icon="delete"
            label={t("Delete the selection")}
            onClick={onRemove}
          />
        </>
      )}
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

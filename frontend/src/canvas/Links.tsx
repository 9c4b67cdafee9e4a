import {
  BaseEdge,
  type ConnectionLineComponentProps,
  EdgeLabelRenderer,
  type EdgeProps,
} from "@xyflow/react";
import { memo, use } from "react";
import { t } from "../shared/i18n";
import { Icon } from "../shared/ui";
import type { FlowEdge } from "./elements";
import { START } from "./graph";
import { arrowhead, trace } from "./linkPaths";
import { EditorContext } from "./useEditor";

export const Link = memo(function Link({
  data,
  selected,
  sourceX,
  sourceY,
  targetX,
  targetY,
}: EdgeProps<FlowEdge>) {
  const editor = use(EditorContext);
  if (!data) return null;
  const { line, name, arrow, isOnly } = data;
  const { port } = line;
  const end = { x: targetX, y: targetY };
  const { path, middle } = trace({ x: sourceX, y: sourceY }, end, line.via);
  const opensLane = port && "block" in port;
  const add = opensLane
    ? t("Add a node to {block}", { block: name })
    : t("Add a node after {source}", { source: name });
  return (
    <>
      <BaseEdge path={path} />
      {arrow && <path className="canvas-arrow" d={arrowhead(end)} />}
      {(editor || line.leg === "error") && (
        <EdgeLabelRenderer>
          <div className="canvas-joint nodrag nopan" style={{ left: middle.x, top: middle.y }}>
            {editor && port && (
              <button
                type="button"
                className={isOnly && (opensLane || line.source === START) ? "inviting" : ""}
                aria-label={add}
                aria-haspopup="dialog"
                title={add}
                // Any other link is reached through its node's handle.
                tabIndex={opensLane ? 0 : -1}
                onClick={(event) => {
                  // A click on the connection would select it in place of the nodes that may be moved here.
                  event.stopPropagation();
                  editor.offer(port, event.currentTarget.getBoundingClientRect());
                }}
              >
                <Icon name="add" />
              </button>
            )}
            {editor && !opensLane && (selected || !port) ? (
              <button
                type="button"
                className={port ? "beside" : ""}
                aria-label={t("Remove the connection")}
                title={t("Remove the connection")}
                onClick={() => editor.disconnect(line)}
              >
                <Icon name="close" />
              </button>
            ) : (
              line.leg === "error" && <span className={editor ? "beside" : ""}>{t("on error")}</span>
            )}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
});

/** Draws the connection that is being dragged, and says at once where it would be refused. */
export function DrawnLink({ fromNode, fromX, fromY, toX, toY }: ConnectionLineComponentProps) {
  const aim = use(EditorContext)?.aimFrom(fromNode.id, { x: toX, y: toY });
  const end = aim && !aim.refusal ? aim.top : { x: toX, y: toY };
  return (
    <g className={`canvas-drawn ${aim?.refusal ? "refused" : ""}`}>
      <path d={trace({ x: fromX, y: fromY }, end).path} />
      <path className="canvas-arrow" d={arrowhead(end)} />
      {aim?.refusal && (
        <foreignObject x={toX + 14} y={toY + 10} width={240} height={100}>
          <p>{aim.refusal}</p>
        </foreignObject>
      )}
    </g>
  );
}

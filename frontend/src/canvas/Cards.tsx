import { Handle, type NodeProps, NodeToolbar, Position } from "@xyflow/react";
import { memo, use, useId, useState } from "react";
import { FindingText, keyOf, toneOf } from "../shared/findings";
import { t } from "../shared/i18n";
import { inWords, usePreview } from "../shared/schedules";
import type { Finding, NodeMark } from "../shared/types";
import { Button, Icon } from "../shared/ui";
import { addLane, removeLane, setFailMessage } from "./edits";
import { type Face, type FlowNode, handleOf, legName, portName, waysOut } from "./elements";
import type { Leg } from "./graph";
import { legX } from "./layout";
import { EditorContext } from "./useEditor";

export const Card = memo(function Card({ id, data, selected }: NodeProps<FlowNode>) {
  const editor = use(EditorContext);
  const { box, mark } = data;
  const worst = mark?.findings?.length ? toneOf(...mark.findings) : undefined;
  return (
    <div
      className={`canvas-card group-${data.group} ${box.lanes ? "block" : ""}`}
      data-state={mark?.state}
      data-finding={worst}
    >
      <header>
        <span className="canvas-icon">
          <Icon name={data.icon} />
        </span>
        <div>
          <strong title={data.label}>{data.label}</strong>
          {data.title !== data.label && <small>{data.title}</small>}
          {data.summary && data.summary !== data.label && <p title={data.summary}>{data.summary}</p>}
        </div>
        {editor && data.hasBranches && (
          <Button
            className="small quiet nodrag"
            icon="add"
            onClick={() => editor.change((dsl, contract) => addLane(dsl, contract, id))}
          >
            {t("Add a branch")}
          </Button>
        )}
      </header>
      <div className="canvas-badges">
        {mark?.note && <span className="canvas-badge">{mark.note}</span>}
        {mark?.state && <State state={mark.state} />}
        {mark?.findings && worst && <Findings findings={mark.findings} />}
      </div>
      {box.lanes?.map(({ x, y, width, height }, lane) => (
        <div key={x} className="canvas-lane" style={{ left: x, top: y, width, height }}>
          {data.laneNames[lane] && <span>{data.laneNames[lane]}</span>}
          {editor && data.hasBranches && box.lanes?.[1] && (
            <Button
              className="small quiet nodrag"
              icon="close"
              label={t("Remove branch {number}", { number: lane + 1 })}
              onClick={() => editor.change((dsl, contract) => removeLane(dsl, contract, id, lane))}
            />
          )}
        </div>
      ))}
      {box.legs.some((leg) => leg !== "next") && (
        <footer>
          {box.legs.map((leg) => (
            <span key={leg} className={legClass(data, leg)} title={legName(leg)}>
              {legName(leg)}
            </span>
          ))}
        </footer>
      )}
      <Ways id={id} face={data} tabbable={selected} />
    </div>
  );
});

function legClass({ box, wired, taken, stale }: Face, leg: Leg): string {
  const isSpare = leg === "error" || (leg === "next" && box.legs.length > 1);
  const classes = {
    "on-error": leg === "error",
    otherwise: leg === "next",
    free: !wired.includes(leg),
    spare: isSpare && !wired.includes(leg),
    taken: taken.includes(leg),
    stale: stale.includes(leg),
  };
  return Object.entries(classes)
    .flatMap(([name, holds]) => (holds ? name : []))
    .join(" ");
}

/**
 * Draws a card's connection handles. Dragging a leg's button draws a connection; pressing it lists the
 * targets.
 */
function Ways({ id, face, tabbable }: { id: string; face: Face; tabbable: boolean }) {
  const editor = use(EditorContext);
  const { box, label } = face;
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {waysOut(box).map((leg) => {
        const name = t("Connect {source}", { source: portName(label, box.legs, leg) });
        return (
          <Handle
            key={leg}
            id={handleOf(box.legs, leg)}
            type="source"
            position={Position.Bottom}
            isConnectableEnd={false}
            style={{ left: legX(box, leg) }}
          >
            {editor && box.kind !== "dot" && box.legs.length > 0 && (
              <button
                type="button"
                className={`canvas-way ${legClass(face, leg)}`}
                aria-label={name}
                aria-haspopup="dialog"
                title={name}
                tabIndex={tabbable ? 0 : -1}
                onClick={(event) => {
                  event.stopPropagation();
                  editor.offer({ from: id, leg }, event.currentTarget.getBoundingClientRect());
                }}
              >
                <Icon name={leg === "error" ? "bolt" : "add"} />
              </button>
            )}
          </Handle>
        );
      })}
    </>
  );
}

function State({ state }: { state: NonNullable<NodeMark["state"]> }) {
  const [icon, name] = {
    running: ["progress_activity", t("Running")],
    waiting: ["hourglass_top", t("Waiting")],
    success: ["check", t("Succeeded")],
    doubt: ["help", t("In doubt")],
    rejected: ["thumb_down", t("Rejected")],
    timeout: ["timer_off", t("Timed out")],
    failure: ["close", t("Failed")],
    skipped: ["redo", t("Skipped")],
    undone: ["undo", t("Undone")],
    undoFailed: ["error", t("Undo failed")],
  }[state] as [string, string];
  return (
    <span className="canvas-badge state">
      <Icon name={icon} />
      {name}
    </span>
  );
}

function Findings({ findings }: { findings: Finding[] }) {
  const [shown, setShown] = useState(false);
  const [show, hide] = [() => setShown(true), () => setShown(false)];
  const tip = useId();
  const severity = toneOf(...findings);
  return (
    <>
      <button
        type="button"
        className={`canvas-badge ${severity}`}
        aria-label={t("Findings: {count}", { count: findings.length })}
        aria-describedby={shown ? tip : undefined}
        onMouseEnter={show}
        onFocus={show}
        onMouseLeave={hide}
        onBlur={hide}
      >
        <Icon name={severity} />
        {findings.length}
      </button>
      {shown && (
        <NodeToolbar isVisible position={Position.Bottom} className="canvas-tip" id={tip} role="tooltip">
          {findings.slice(0, 5).map((finding) => (
            <p key={keyOf(finding)} className={toneOf(finding)}>
              <Icon name={toneOf(finding)} />
              <span>
                <FindingText finding={finding} />
              </span>
            </p>
          ))}
          {findings.length > 5 && (
            <p className="muted">{t("and {count} more", { count: findings.length - 5 })}</p>
          )}
        </NodeToolbar>
      )}
    </>
  );
}

const ICONS = { start: "play_arrow", end: "flag", fail: "report", missing: "link_off" };

/** Draws a box that is no node of the definition: Start, End, a lane's ends, or an edge's missing target. */
export const Terminal = memo(function Terminal({ id, data }: NodeProps<FlowNode>) {
  const editor = use(EditorContext);
  const { kind, cause } = data.box;
  const ways = <Ways id={id} face={data} tabbable />;
  if (kind === "dot" || kind === "node") return <div className="canvas-dot">{ways}</div>;
  return (
    <div
      className={`canvas-terminal ${kind}`}
      title={kind === "missing" ? t("No such node can be reached from here.") : undefined}
    >
      <Icon name={ICONS[kind]} />
      <strong>{data.trigger ? t("Start: {trigger}", { trigger: data.trigger }) : data.label}</strong>
      {data.summary && !(cause && editor) && <Summary {...data} />}
      {cause && editor && (
        <Message
          initial={data.summary}
          onChange={(message) =>
            editor.change(
              (dsl, contract) => setFailMessage(dsl, contract, cause.from, cause.leg, message),
              id,
            )
          }
        />
      )}
      {ways}
    </div>
  );
});

/** Shows a card's summary. A cron expression in it is put into words once the server has parsed it. */
function Summary({ summary, cron = "" }: Face) {
  const { data, loading, error } = usePreview(cron);
  const text =
    data && !data.problem && !loading && !error ? inWords(data) + summary.slice(cron.length) : summary;
  return <p title={text}>{text}</p>;
}

/**
 * Edits a FAIL edge's message. It holds its own text, as the definition's comes a render too late for the
 * caret.
 */
function Message({ initial, onChange }: { initial: string; onChange: (message: string) => void }) {
  const [{ text, given }, setState] = useState({ text: initial, given: initial });
  if (given !== initial) setState({ text: initial, given: initial });
  return (
    <input
      className="nodrag nopan"
      aria-label={t("Why the run fails")}
      placeholder={t("Why the run fails")}
      value={text}
      onChange={({ target }) => {
        setState({ text: target.value, given });
        onChange(target.value);
      }}
    />
  );
}

// Turns a layout, a definition and its marks into the nodes and edges of React Flow.

import { type Edge, type Node, Position } from "@xyflow/react";
import { t } from "../shared/i18n";
import { textOf } from "../shared/json";
import type { NodeMark, NodeType } from "../shared/types";
import { edgeKey, type Graph, type Leg, laneNames, routeOf, routesOf } from "./graph";
import { type Box, type Layout, type Line, legX } from "./layout";
import { summaryOf, triggerSummary } from "./summary";

export type Face = {
  box: Pick<Box, "kind" | "legs" | "lanes" | "cause" | "width">;
  label: string;
  /** The type's title. */
  title: string;
  icon: string;
  group: NodeType["group"] | "unknown";
  summary: string;
  /** On the start: its trigger's title. */
  trigger?: string;
  /** On the start: the cron expression that its summary begins with, if that has no label. */
  cron?: string;
  hasBranches: boolean;
  laneNames: string[];
  /** The legs that lead somewhere, those that a run has taken, and those of routes that the node lacks. */
  wired: Leg[];
  taken: Leg[];
  stale: Leg[];
  mark?: NodeMark;
};

export type FlowNode = Node<Face>;
export type FlowEdge = Edge<{ line: Line; name: string; arrow: boolean; isOnly: boolean }>;
export type Marks = Record<string, NodeMark>;

const markOf = (marks: Marks, id: string) => (Object.hasOwn(marks, id) ? marks[id] : undefined);
const hasBegun = (mark?: NodeMark) => !!mark?.state && mark.state !== "skipped";

/**
 * Returns a leg's handle id. React Flow puts that into a CSS selector, so it cannot be the route key itself.
 */
export const handleOf = (legs: Leg[], leg: Leg) =>
  leg === "error" ? leg : String(Math.max(legs.indexOf(leg), 0));

export function waysOut({ kind, legs }: Pick<Box, "kind" | "legs">): Leg[] {
  return kind === "node" ? [...legs, "error"] : ["next"];
}

export function legName(leg: Leg): string {
  return routeOf(leg) ?? (leg === "error" ? t("on error") : t("any other"));
}

export function portName(label: string, legs: Leg[], leg: Leg): string {
  return leg === "next" && legs.length < 2 ? label : `${label}: ${legName(leg)}`;
}

function labelOf(graph: Graph, box: Box): string {
  const names = { start: t("Start"), end: t("End"), fail: t("Fail the run"), missing: box.name, dot: "" };
  return (box.kind === "node" ? graph.nodes.get(box.id)?.label : names[box.kind]) ?? "";
}

function takenLegs(graph: Graph, id: string, mark?: NodeMark): Leg[] {
  const exits = graph.exits.get(id);
  const routes = (mark?.routes ?? []).map(
    (route): Leg => (exits?.has(`case:${route}`) ? `case:${route}` : "next"),
  );
  if (mark?.state === "failure") return [...routes, "error"];
  return routes.length || !["success", "undone", "undoFailed"].includes(mark?.state ?? "")
    ? routes
    : ["next"];
}

function faceOf(graph: Graph, box: Box, mark?: NodeMark): Face {
  const node = graph.nodes.get(box.id);
  const { kind, legs, lanes, cause, width } = box;
  const routes = node ? routesOf(node) : [];
  const message = cause && graph.edges.get(edgeKey(cause.from, cause.leg))?.message;
  const trigger = kind === "start" ? graph.trigger : undefined;
  const summary = node ? summaryOf(node) : trigger ? triggerSummary(trigger) : textOf(message);
  const cron = textOf(trigger?.config.cron);
  return {
    box: { kind, legs, lanes, cause, width },
    label: labelOf(graph, box),
    title: node?.type?.title ?? t("Unknown type {type}", { type: textOf(node?.spec.type) }),
    icon: node?.type?.icon ?? "question_mark",
    group: node?.type?.group ?? "unknown",
    summary,
    cron: cron && summary.startsWith(cron) ? cron : undefined,
    trigger: trigger?.type.title,
    hasBranches: !!node?.type?.block?.many,
    laneNames: node ? laneNames(node) : [],
    wired: graph.nodes.size ? [...(graph.exits.get(box.id)?.keys() ?? [])] : legs,
    taken: takenLegs(graph, box.id, mark),
    stale: legs.filter((leg) => leg !== "next" && !routes.includes(routeOf(leg) ?? "")),
    mark,
  };
}

export function flowNodes(graph: Graph, { boxes }: Layout, marks: Marks, selected: string[]): FlowNode[] {
  const chosen = new Set(selected);
  return [...boxes.values()].map((box) => {
    const { id, x, y, width, height, kind } = box;
    const data = faceOf(graph, box, markOf(marks, id));
    const point = { width: 0, height: 0 };
    return {
      id,
      type: kind === "node" ? "card" : "terminal",
      data,
      parentId: box.parent?.block,
      position: { x, y },
      width,
      height,
      // Given these, a connection follows a change of legs without waiting for them to be measured.
      measured: { width, height },
      handles: [
        { ...point, type: "target", position: Position.Top, x: width / 2, y: 0 },
        ...waysOut(box).map((leg) => ({
          ...point,
          id: handleOf(box.legs, leg),
          type: "source" as const,
          position: Position.Bottom,
          x: legX(box, leg),
          y: height,
        })),
      ],
      zIndex: 2 * box.depth + 1,
      selected: chosen.has(id),
      ariaLabel: data.label || undefined,
      ariaRole: kind === "dot" ? undefined : "group",
      domAttributes: { "aria-roledescription": undefined, "aria-current": chosen.has(id) || undefined },
      ...(kind !== "node" && { draggable: false, selectable: false, focusable: false }),
    };
  });
}

export function flowEdges(
  graph: Graph,
  { boxes, lines }: Layout,
  marks: Marks,
  selected?: string,
): FlowEdge[] {
  return lines.map((line) => {
    const [source, target] = [boxes.get(line.source) as Box, boxes.get(line.target) as Box];
    const hasLeft =
      source.kind !== "node" || takenLegs(graph, source.id, markOf(marks, source.id)).includes(line.leg);
    const hasArrived = target.kind === "node" ? hasBegun(markOf(marks, target.id)) : source.kind === "node";
    const classes = {
      taken: hasLeft && hasArrived && line.stray === undefined,
      "on-error": line.leg === "error",
      broken: line.stray !== undefined || target.kind === "missing",
    };
    const block = graph.nodes.get(source.parent?.block ?? "");
    const laneName = block && laneNames(block)[source.parent?.lane ?? 0];
    const lane = laneName ? `${block.label}: ${laneName}` : (block?.label ?? "");
    const name = source.kind === "dot" ? lane : portName(labelOf(graph, source), source.legs, line.leg);
    const isOnly = source.kind !== "node" && target.kind !== "node";
    return {
      id: line.id,
      type: "link",
      source: line.source,
      target: line.target,
      sourceHandle: handleOf(source.legs, line.leg),
      data: { line, name, arrow: target.kind !== "dot", isOnly },
      className: Object.entries(classes)
        .flatMap(([each, holds]) => (holds ? each : []))
        .join(" "),
      zIndex: 2 * source.depth,
      selected: line.id === selected,
      reconnectable: line.port && "from" in line.port ? "target" : false,
      ariaLabel: t("From {source} to {target}", { source: name, target: labelOf(graph, target) || t("End") }),
    };
  });
}

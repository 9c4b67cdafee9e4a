import { createContext, useLayoutEffect, useMemo, useRef, useState } from "react";
import { t } from "../shared/i18n";
import type { Contract, Dsl, NodeType } from "../shared/types";
import type { Preset } from "./Choices";
import { copy, paste } from "./clipboard";
import { boxAt } from "./dropTargets";
import * as edits from "./edits";
import { END, FAIL, type Graph, type Leg, outermost, type Port, readGraph, START } from "./graph";
import { type Layout, type Line, onCanvas } from "./layout";
import { sideEffects } from "./sideEffects";

type Point = edits.Point;

/** The canvas's current content. */
export interface Scene {
  dsl: Dsl;
  contract: Contract;
  presets: Preset[];
  graph: Graph;
  layout: Layout;
  selected: string[];
  /** The selected connection. */
  line?: Line;
  select: (ids: string[]) => void;
  onEdit?: (change: (dsl: Dsl) => Dsl, typing?: string) => void;
}

export interface Offer {
  port: Port;
  /** The position on the screen. */
  at: Point;
}

/** An edit's side effects on other nodes. It is shown for as long as the definition `of` is. */
interface Notice {
  sentences: string[];
  of: Dsl;
}

export type Editor = ReturnType<typeof makeEditor>;

/** Provides the editor. It holds nothing on a read-only canvas. */
export const EditorContext = createContext<Editor | undefined>(undefined);

/** Returns the editor, which keeps its identity while the scene changes, so that it makes no card redraw. */
export function useEditor(scene: Scene) {
  const latest = useRef(scene);
  useLayoutEffect(() => {
    latest.current = scene;
  });
  const [offer, setOffer] = useState<Offer>();
  const [refusal, setRefusal] = useState<Error>();
  const [notice, setNotice] = useState<Notice>();
  const editor = useMemo(() => makeEditor(() => latest.current, setOffer, setRefusal, setNotice), []);
  const sentences = notice?.of === scene.dsl ? notice.sentences : [];
  return { editor, offer, setOffer, refusal, setRefusal, sentences, dismiss: () => setNotice(undefined) };
}

function makeEditor(
  scene: () => Scene,
  setOffer: (offer: Offer) => void,
  setRefusal: (error?: Error) => void,
  setNotice: (notice: Notice) => void,
) {
  const refuse = (reason: string) => setRefusal(new Error(reason));
  const offer = (port: Port, { x, y }: Point) => setOffer({ port, at: { x, y } });

  function change(edit: (dsl: Dsl, contract: Contract) => Dsl, typing?: string) {
    setRefusal(undefined);
    scene().onEdit?.((dsl) => edit(dsl, scene().contract), typing);
  }

  /** Applies an edit that removes or inserts nodes, and reports how it changes when others run. */
  function rearrange(next: Dsl, moved: string[] = [], typing?: string) {
    const { graph, contract } = scene();
    setNotice({ sentences: sideEffects(graph, readGraph(next, contract), moved), of: next });
    change(() => next, typing);
  }

  function move(ids: string[], port: Port) {
    rearrange(edits.moveNodes(scene().dsl, scene().contract, ids, port), ids);
  }

  function defaultPort(): Port {
    const { line, graph, selected } = scene();
    return line?.port ?? edits.nextPort(graph, selected);
  }

  /** Gives these nodes their places, and every other the one that it has, so that none of them jumps. */
  function place(dsl: Dsl, points: Map<string, Point>): Dsl {
    const { layout, contract } = scene();
    const outer = [...layout.boxes].filter(([, box]) => box.kind === "node" && !box.parent);
    return edits.setPositions(dsl, contract, new Map<string, Point>([...outer, ...points]));
  }

  /** Adds a node: connected at a port, or unconnected at a point. */
  function add(type: NodeType, where: Port | Point = defaultPort()) {
    const id = edits.freshId(type.type.split(".").at(-1) ?? "", edits.takenIds(scene().dsl));
    change((dsl, contract) =>
      "x" in where
        ? place(edits.addNode(dsl, contract, type, id), new Map([[id, where]]))
        : edits.addNode(dsl, contract, type, id, where),
    );
    scene().select([id]);
  }

  /** Puts nodes down at points of the canvas. A member thereby leaves its block. */
  function putDown(points: Map<string, Point>, typing?: string) {
    const { dsl, contract, graph } = scene();
    const members = [...points.keys()].filter((id) => graph.nodes.get(id)?.parent);
    rearrange(place(members.length ? edits.moveNodes(dsl, contract, members) : dsl, points), members, typing);
  }

  function disconnect({ port, stray }: Line) {
    if (stray !== undefined) change((dsl, contract) => edits.removeStray(dsl, contract, stray));
    else if (port && "from" in port)
      change((dsl, contract) => edits.connect(dsl, contract, port.from, port.leg));
  }

  function remove() {
    const { dsl, contract, line, selected, select } = scene();
    if (line) disconnect(line);
    else rearrange(edits.removeNodes(dsl, contract, selected));
    select([]);
  }

  /** Returns the target that a connection from a node would get if it were dropped at a point. */
  function aimFrom(from: string, point: Point) {
    const { graph, layout } = scene();
    const { box, lane } = boxAt(layout, point) ?? {};
    const own = graph.nodes.get(from)?.parent;
    if (!box || box.id === from || (box.id === own?.block && lane === own.lane)) return undefined;
    const isOwnEnd = box.kind === "end" || box.id.startsWith("out:");
    const to = isOwnEnd ? END : box.kind === "fail" ? FAIL : box.kind === "node" ? box.id : START;
    const crosses = box.parent?.block !== own?.block || box.parent?.lane !== own?.lane;
    const { x, y, width } = onCanvas(box);
    const refusal = crosses ? edits.crossing() : edits.refusal(graph, from, to);
    return { to, refusal, top: { x: x + width / 2, y } };
  }

  /** Ends a drawn connection. On empty space it asks what should come next. */
  function connectAt(from: string, leg: Leg, point: Point, onScreen: Point) {
    const aim = aimFrom(from, point);
    if (aim?.refusal) refuse(aim.refusal);
    else if (aim) change((dsl, contract) => edits.connect(dsl, contract, from, leg, aim.to));
    else offer({ from, leg }, onScreen);
  }

  function insert(nodes: Dsl, port = defaultPort(), cut = false) {
    const { dsl, ids } = paste(scene().dsl, scene().contract, nodes, port, cut);
    if (!ids.length) return refuse(t("The clipboard holds no nodes. Select some, and copy them first."));
    rearrange(dsl);
    scene().select(ids);
  }

  function duplicate() {
    const { dsl, contract, graph, layout, selected } = scene();
    const depthOf = (id: string) => layout.boxes.get(id)?.y ?? 0;
    const last = outermost(graph, selected)
      .sort((a, b) => depthOf(a) - depthOf(b))
      .at(-1);
    const copied = copy(dsl, contract, selected);
    if (last) insert(copied, last.startsWith("#") ? undefined : edits.portAfter(graph, last));
  }

  function tidy() {
    const nowhere = new Map([...scene().graph.nodes.keys()].map((id) => [id, undefined]));
    change((dsl, contract) => edits.setPositions(dsl, contract, nowhere));
  }

  return {
    change,
    offer,
    defaultPort,
    add,
    move,
    putDown,
    disconnect,
    remove,
    aimFrom,
    connectAt,
    insert,
    duplicate,
    tidy,
  };
}

import { useLayoutEffect, useRef } from "react";
import { t } from "../shared/i18n";
import { byReading } from "../shared/textSearch";
import type { Contract } from "../shared/types";
import { type Choice, Choices, type Preset, presetChoices, typeChoices } from "./Choices";
import { connect, mayMove, refusal } from "./edits";
import { END, FAIL, type Graph, inSameLane, type Leg, type Port, START } from "./graph";
import type { Editor, Offer } from "./useEditor";

interface Props {
  offer: Offer;
  graph: Graph;
  contract: Contract;
  presets: Preset[];
  selected: string[];
  editor: Editor;
  onPaste: (port: Port) => void;
  onClose: () => void;
}

/** Offers the actions at a port: add a node, paste or move nodes there, or connect it elsewhere. */
export function Picker({ offer: { port, at }, onPaste, onClose, ...props }: Props) {
  const { graph, contract, presets, selected, editor } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const choices = typeChoices(contract, (type) => editor.add(type, port));
  const heading = t("Existing nodes");
  choices.push({
    key: ":paste",
    heading,
    title: t("Paste here"),
    icon: "content_paste",
    choose: () => onPaste(port),
  });
  const next =
    "from" in port
      ? graph.exits.get(port.from)?.get(port.leg)
      : graph.nodes.get(port.block)?.lanes[port.lane]?.[0];
  if (mayMove(graph, selected, port) && !selected.includes(next ?? "")) {
    choices.push({
      key: ":move",
      heading,
      title: t("Move the selection here"),
      icon: "move_down",
      choose: () => editor.move(selected, port),
    });
  }
  if ("from" in port) choices.push(...connections(graph, port, editor));
  choices.push(...presetChoices(presets, (type) => editor.add(type, port)));

  const closing = choices.map((choice) => ({
    ...choice,
    choose: () => {
      dialog.current?.close();
      choice.choose();
    },
  }));
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a click beside it closes it, as Escape does
    <dialog
      ref={dialog}
      className="canvas-picker"
      aria-label={t("What comes next")}
      style={{
        left: `clamp(8px, ${at.x + 28}px, 100vw - 408px)`,
        top: `clamp(8px, ${at.y - 24}px, 100dvh - 548px)`,
      }}
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && dialog.current.close()}
    >
      <Choices label={t("Add a node, or connect to one")} choices={closing} />
    </dialog>
  );
}

function connections(graph: Graph, { from, leg }: { from: string; leg: Leg }, editor: Editor): Choice[] {
  const now = graph.exits.get(from)?.get(leg);
  const choice = (to: string | undefined, title: string, icon: string): Choice => ({
    key: `:${to ?? ""}`,
    heading: t("Connect to"),
    title,
    icon,
    choose: () => editor.change((dsl, contract) => connect(dsl, contract, from, leg, to)),
  });
  if (from.startsWith("#")) return [];
  const nodes = [...graph.nodes.values()]
    .filter(({ id }) => inSameLane(graph, from, id) && !refusal(graph, from, id))
    .sort((a, b) => byReading(a.label, b.label));
  return [
    choice(END, graph.nodes.get(from)?.parent ? t("End of the block") : t("End"), "flag"),
    ...(from === START ? [] : [choice(FAIL, t("Fail the run"), "report")]),
    choice(undefined, t("Remove the connection"), "link_off"),
    ...nodes.map(({ id, label, type }) => ({
      ...choice(id, label, type?.icon ?? "question_mark"),
      group: type?.group,
    })),
  ].filter(({ key }) => key !== `:${now ?? ""}`);
}

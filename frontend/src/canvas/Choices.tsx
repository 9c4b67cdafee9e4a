import { type KeyboardEvent, useRef, useState } from "react";
import { t } from "../shared/i18n";
import { byReading, matches, plain } from "../shared/textSearch";
import type { Contract, NodeType } from "../shared/types";
import { Icon } from "../shared/ui";

export const DRAGGED_TYPE = "application/x-node-type";
const MAX_IN_A_GROUP = 40;

/** A node type with part of its config filled in. */
export interface Preset {
  key: string;
  heading: string;
  type: NodeType;
}

export interface Choice {
  key: string;
  heading: string;
  title: string;
  description?: string;
  icon: string;
  group?: NodeType["group"];
  /** The key of the type or preset that dragging it brings to the canvas. */
  dragged?: string;
  /** Listed only when it is searched for. */
  hidden?: boolean;
  choose: () => void;
}

export function typeChoices(contract: Contract, choose: (type: NodeType) => void): Choice[] {
  const headings = {
    action: t("Actions"),
    ai: t("AI"),
    logic: t("Logic"),
    people: t("People"),
    other: t("Other"),
  };
  const order = Object.keys(headings);
  return contract.nodes
    .toSorted((a, b) => order.indexOf(a.group) - order.indexOf(b.group))
    .map((type) => {
      const { title, description, icon, group } = type;
      return {
        key: type.type,
        heading: headings[group],
        title,
        description,
        icon,
        group,
        choose: () => choose(type),
      };
    });
}

export function presetChoices(presets: Preset[], choose: (type: NodeType) => void): Choice[] {
  const sorted = presets.toSorted((a, b) => byReading(a.type.title, b.type.title));
  return sorted.map(({ key, heading, type }) => {
    const { title, description, icon, group } = type;
    return { key, heading, title, description, icon, group, hidden: true, choose: () => choose(type) };
  });
}

/** Shows a searchable list. Enter picks its first entry, and the arrow keys move through it. */
export function Choices({ choices, label }: { choices: Choice[]; label: string }) {
  const [query, setQuery] = useState("");
  const list = useRef<HTMLDivElement>(null);
  const wanted = plain(query);
  const named = choices.filter(({ title, key, hidden }) => (wanted ? matches(query, title, key) : !hidden));
  const found = named.length
    ? named
    : choices.filter(({ title, description, heading }) => matches(query, title, description, heading));
  const best = wanted ? (found.find(({ title }) => plain(title) === wanted) ?? found[0]) : undefined;

  function choose(choice?: Choice) {
    setQuery("");
    choice?.choose();
  }

  function step(event: KeyboardEvent) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const stops = [...(list.current?.querySelectorAll<HTMLElement>("input, button") ?? [])];
    stops.at((stops.indexOf(event.target as HTMLElement) + by) % stops.length)?.focus();
  }

  return (
    <div className="canvas-choices" ref={list}>
      <label>
        <Icon name="search" />
        <input
          type="search"
          aria-label={label}
          placeholder={label}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.nativeEvent.isComposing) return step(event);
            event.preventDefault();
            if (best) choose(best);
          }}
        />
      </label>
      <div>
        {[...Map.groupBy(found, (choice) => choice.heading)].map(([heading, group]) => (
          <fieldset key={heading}>
            <legend>{heading}</legend>
            {group.slice(0, MAX_IN_A_GROUP).map((choice) => (
              <button
                key={choice.key}
                type="button"
                className={`group-${choice.group ?? "other"} ${choice === best ? "best" : ""}`}
                aria-label={choice.title}
                title={choice.description ? `${choice.title}\n${choice.description}` : choice.title}
                draggable={!!choice.dragged}
                onDragStart={(event) => event.dataTransfer.setData(DRAGGED_TYPE, choice.dragged ?? "")}
                onDragEnd={() => setQuery("")}
                onClick={() => choose(choice)}
                onKeyDown={step}
              >
                <span className="canvas-icon">
                  <Icon name={choice.icon} />
                </span>
                <span>{choice.title}</span>
              </button>
            ))}
            {group.length > MAX_IN_A_GROUP && (
              <p className="help">{t("and {count} more", { count: group.length - MAX_IN_A_GROUP })}</p>
            )}
          </fieldset>
        ))}
        {!found.length && <p className="help">{t("Nothing matches. Try another word.")}</p>}
      </div>
    </div>
  );
}

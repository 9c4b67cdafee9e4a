import { Fragment, type KeyboardEvent, useId, useState } from "react";
import { matches, plain } from "../shared/textSearch";
import type { Suggestion } from "./form";
import { Risk } from "./parts";

const MAX_SHOWN = 200;

/** Tells whether the text is one of the suggestion's names in full, whatever its case and accents. */
export function isCalled({ value, title = value, aliases = [] }: Suggestion, text: string): boolean {
  return [value, title, ...aliases].some((name) => plain(name) === plain(text));
}

/** Returns the suggestions that hold the query's words, with exact matches first. */
export function matching(all: Suggestion[], query: string): Suggestion[] {
  const found = all.filter(({ value, title, aliases = [] }) => matches(query, value, title, ...aliases));
  const rank = (each: Suggestion) => (each.value === query ? 0 : isCalled(each, query) ? 1 : 2);
  return found.toSorted((a, b) => rank(a) - rank(b)).slice(0, MAX_SHOWN);
}

function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}

interface Props {
  /** The suggestions to show. There are none while the list is closed. */
  options: Suggestion[] | undefined;
  label: string;
  /** The text to show when there are none. Without it, the list then stays closed. */
  empty?: string;
  /** The value that Enter picks until an arrow key chooses another. Without it, Enter keeps what is typed. */
  preselected?: string;
  onPick: (value: string) => void;
  onClose: () => void;
}

/** Manages a list of suggestions under a text box, which keeps the focus. */
export function useSuggestions({ options, label, empty, preselected, onPick, onClose }: Props) {
  const id = useId();
  const [chosen, setChosen] = useState<string>();
  const open = options !== undefined && (options.length > 0 || empty !== undefined);
  const at = options?.findIndex((each) => each.value === (chosen ?? preselected)) ?? -1;
  const active = options?.[at];

  /** Handles a key, and returns whether it was meant for the list. */
  function takes(event: KeyboardEvent): boolean {
    if (!open || event.nativeEvent.isComposing) return false;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setChosen(options.at(Math.max(at + step, -1) % options.length)?.value);
    else if (event.key === "Enter" && active) onPick(active.value);
    else if (event.key === "Escape") onClose();
    else return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  }

  const list = open && (
    <div
      className="suggestions"
      role="listbox"
      id={id}
      tabIndex={-1}
      aria-label={label}
      ref={reveal}
      onMouseDown={(event) => event.preventDefault()}
    >
      {options.map((each, index) => (
        <Fragment key={each.value}>
          {each.group && each.group !== options[index - 1]?.group && <p>{each.group}</p>}
          {/* biome-ignore lint/a11y/useKeyWithClickEvents: the text box has the keys */}
          <div
            role="option"
            id={`${id}-${index}`}
            tabIndex={-1}
            aria-selected={each === active}
            ref={each === active ? reveal : undefined}
            onClick={() => onPick(each.value)}
          >
            {each.title ? <strong>{each.title}</strong> : <code>{each.value}</code>}
            {each.note && <span className="muted">{each.note}</span>}
            {each.risk && <Risk level={each.risk} />}
            {each.description && <small>{each.description}</small>}
          </div>
        </Fragment>
      ))}
      {!options.length && <p>{empty}</p>}
    </div>
  );
  const aria = {
    "aria-autocomplete": "list" as const,
    "aria-controls": open ? id : undefined,
    "aria-activedescendant": open && active ? `${id}-${at}` : undefined,
  };
  return { list, aria, takes, restart: () => setChosen(undefined) };
}

import { use, useState } from "react";
import { t } from "../shared/i18n";
import type { Json } from "../shared/json";
import { byReading } from "../shared/textSearch";
import type { PickListEntry, PickLists } from "../shared/types";
import { Icon } from "../shared/ui";
import { type ControlProps, Form, type Suggestion } from "./form";
import { asText, isNumber, readNumber } from "./kinds";
import { Help, Risk } from "./parts";
import { usePendingText } from "./pendingText";
import { isCalled, matching, useSuggestions } from "./Suggestions";
import type { Schema } from "./schema";

function entriesOf(catalog: PickLists | undefined, schema: Schema): PickListEntry[] {
  const labelled = Object.entries(schema["x-labels"] ?? {}).map(([name, title]) => ({
    name,
    title,
    description: "",
  }));
  return catalog?.[schema["x-names"] ?? ""] ?? labelled;
}

/** Returns the pick list's entry that a field names. */
export function named(catalog: PickLists | undefined, schema: Schema, value: Json | undefined) {
  return entryFor(entriesOf(catalog, schema), value);
}

function entryFor(entries: PickListEntry[], value: Json | undefined) {
  return entries.find((each) => each.name === value || (isNumber(value) && each.id === value));
}

function suggestionsOf(entries: PickListEntry[], schema: Schema): Suggestion[] {
  const all = entries
    .filter((each) => !schema["x-read-only-tools"] || each.riskLevel === "READ_ONLY")
    .map(({ name, title, description, aliases, riskLevel }) => ({
      value: name,
      title: title || name,
      note: schema["x-labels"] && name,
      description,
      aliases,
      risk: riskLevel,
    }));
  // A field's own examples keep the order that their author gave them.
  return schema["x-labels"] ? all : all.toSorted((a, b) => byReading(a.title, b.title));
}

interface Props extends ControlProps {
  /** The entries to offer, in place of the field's pick list. */
  choices?: PickListEntry[];
}

/** Offers a searchable choice from a pick list, and also takes a name that isn't there yet. */
export function Name({ id, label, path, schema, value, onChange, choices }: Props) {
  const { catalog } = use(Form);
  const [open, setOpen] = useState(false);
  const { pending, hold, release } = usePendingText("name", { path, label, value });
  const query = pending?.text;
  const entries = choices ?? entriesOf(catalog, schema);
  const entry = entryFor(entries, value);
  const all = open || pending ? suggestionsOf(entries, schema) : [];
  const found = query ? matching(all, query) : [];
  const namesakes = found.filter((each) => isCalled(each, query ?? ""));
  const exact = namesakes.find((each) => each.value === query || namesakes.length === 1);
  // No step can make a tool, a zone or an id, so text typed for one of those can only be a search.
  const isSearch = Boolean(choices) || schema["x-names"] === "tools" || schema.type === "integer";

  function options(): Suggestion[] {
    if (query === undefined) return all;
    if (!query) return [{ value: "", title: t("Not set") }, ...all];
    if (found[0]?.value === query || (isSearch && exact)) return found;
    const typed = { value: query, title: t("Use “{name}”", { name: query }) };
    return isSearch || exact ? [...found, typed] : [typed, ...found];
  }

  function close(name?: string) {
    const chosen =
      schema.type === "integer" ? (entryFor(entries, name)?.id ?? readNumber(name ?? "")) : undefined;
    if (name !== undefined && name !== (entry?.name ?? asText(value)))
      onChange(chosen ?? (name || undefined));
    setOpen(false);
    release();
    suggestions.restart();
  }

  const shown = open ? options() : undefined;
  const suggestions = useSuggestions({
    options: shown,
    preselected: pending ? shown?.[0]?.value : entry?.name,
    label: t("Choices"),
    empty: t("There are none yet. Type a name, or add one in the admin."),
    onPick: close,
    onClose: close,
  });
  const settle = () => close(exact?.value ?? query);

  return (
    <div className="name-choice">
      <div>
        <input
          id={id}
          role="combobox"
          aria-label={label}
          aria-expanded={open}
          aria-describedby={`${id}-help`}
          autoComplete="off"
          spellCheck={false}
          placeholder={asText(schema.default) || t("Choose…")}
          value={query ?? (entry?.title || asText(value))}
          {...suggestions.aria}
          onFocus={({ target }) => target.select()}
          onClick={({ currentTarget }) => {
            if (!open) currentTarget.select();
            setOpen(true);
          }}
          onChange={({ target }) => {
            hold(target.value);
            setOpen(true);
            suggestions.restart();
          }}
          onBlur={settle}
          onKeyDown={(event) => {
            if (suggestions.takes(event) || event.nativeEvent.isComposing) return;
            if (event.key === "Enter") settle();
            if (event.key === "ArrowDown") setOpen(true);
          }}
        />
        {entry?.riskLevel && query === undefined && <Risk level={entry.riskLevel} />}
        <Icon name="arrow_drop_down" />
        {suggestions.list}
      </div>
      <Help text={entry?.description?.split("\n\n")[0]} />
    </div>
  );
}

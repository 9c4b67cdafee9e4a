import { use, useState } from "react";
import { t } from "../shared/i18n";
import type { Json } from "../shared/json";
import { Icon } from "../shared/ui";
import { type Catalog, type ControlProps, Form, type Named, type Suggestion } from "./form";
import { asText, isNumber, readNumber } from "./kinds";
import { Help, Risk } from "./parts";
import { matching, useSuggestions } from "./Suggestions";
import type { Schema } from "./schema";

function entriesOf(catalog: Catalog | undefined, schema: Schema): Named[] {
  if (schema["x-widget"] === "timezone") {
    return ["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => ({ name, title: name }));
  }
  const labelled = Object.entries(schema["x-labels"] ?? {}).map(([name, title]) => ({ name, title }));
  return catalog?.[schema["x-names"] ?? ""] ?? labelled;
}

/** The catalog's entry that a field names. */
export function named(catalog: Catalog | undefined, schema: Schema, value: Json | undefined) {
  return entriesOf(catalog, schema).find(
    (each) => each.name === value || (isNumber(value) && each.id === value),
  );
}

/** A searchable choice from the catalog, which also takes a name that isn't there yet. */
export function Name({ id, label, schema, value, onChange }: ControlProps) {
  const { catalog } = use(Form);
  const [open, setOpen] = useState(false);
  const [query, setQuery] = useState<string>();
  const entry = named(catalog, schema, value);
  const offered = entriesOf(catalog, schema).filter(
    (each) => !schema["x-read-only-tools"] || each.riskLevel === "READ_ONLY",
  );

  function options(): Suggestion[] {
    const all = offered.map(({ name, title, description, riskLevel }) => ({
      value: name,
      title: title || name,
      note: schema["x-labels"] && name,

      description,
      risk: riskLevel,
    }));
    const found = matching(all, query ?? entry?.name ?? "");
    if (query === undefined) return [...new Set([...(entry ? found.slice(0, 1) : []), ...all])];
    if (!query) return [{ value: "", title: t("Not set") }, ...all];
    const isNew = !all.some((each) => each.value === query);
    return isNew ? [...found, { value: query, title: t("Use “{name}”", { name: query }) }] : found;
  }

  function close(name?: string) {
    const chosen =
      schema.type === "integer"
        ? (offered.find((each) => each.name === name)?.id ?? readNumber(name ?? ""))
        : undefined;
    if (name !== undefined && name !== (entry?.name ?? asText(value)))
      onChange(chosen ?? (name || undefined));
    setOpen(false);
    setQuery(undefined);
    suggestions.restart();
  }

  const suggestions = useSuggestions({
    options: open ? options() : undefined,
    label: t("Choices"),
    empty: t("There are none yet. Type a name, or add one in the admin."),
    onPick: close,
    onClose: close,
  });
  const settle = () => close(offered.find((each) => query && each.title === query)?.name ?? query);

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
            setQuery(target.value);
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

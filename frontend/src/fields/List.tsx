import { type ReactNode, use, useState } from "react";
import { t } from "../shared/i18n";
import { isObject, type Json, listOf, memberOf, objectOf } from "../shared/json";
import { Icon } from "../shared/ui";
import { Condition } from "./Condition";
import { Field } from "./Field";
import { Fields } from "./Fields";
import { type Change, Form, type Slot } from "./form";
import { blankOf, firstBlank, fit, variantsOf } from "./kinds";
import { literalOf } from "./literals";
import { Add, Findings, Note } from "./parts";
import { useHasPendingText } from "./pendingText";
import { useRows } from "./rows";
import { below, isCondition, isWithin, itemsOf, type Schema } from "./schema";

/** Items with more fields than this start closed, so that the list can be seen whole. */
const MAX_FIELDS_OPEN = 4;

/** Returns the values in text such as `red, green, 7`. */
function separated(text: string, prefer?: string): Json[] {
  const parts = text.split(/[,，、]/).flatMap((part) => part.trim() || []);
  return parts.map((part) => {
    const literal = prefer === "string" ? undefined : literalOf(part);
    return literal === undefined ? part : literal;
  });
}

export function List({ schema, value, onChange, path, label, alternatives, ...around }: Slot) {
  const { required, templated, scope, prefer } = around;
  const items = listOf(value);
  const item = itemsOf(schema);
  const nounOf = (each: Schema) => (isCondition(each) ? t("Condition") : (schema["x-item"] ?? t("Item")));
  const set: Change<Json[]> = (next, typing) => onChange(next.length || required ? next : undefined, typing);
  const { keyed, holder, add, tools } = useRows(items, set);
  const parts = variantsOf(item, false).filter((each) => each.kind === "object" && each.schema.properties);
  return (
    <div className="items" ref={holder}>
      {keyed.map(({ row, key }, index) => {
        const [part] = isObject(row) ? parts.toSorted((a, b) => fit(b, row) - fit(a, row)) : [];
        const name = `${part ? nounOf(part.schema) : label} ${index + 1}`;
        const spread = (values: Json[]) => set(items.toSpliced(index, 1, ...values));
        const slot: Slot = {
          schema: part?.schema ?? item,
          value: row,
          label: name,
          path: below(path, index),
          required: true,
          templated,
          scope,
          prefer,
          onChange: (next = "", typing) =>
            alternatives && Array.isArray(next) && next.length
              ? spread(next)
              : set(items.with(index, next), typing),
        };
        const Item = part && (isCondition(part.schema) ? Condition : Card);
        if (Item) return <Item key={key} {...slot} tools={tools(index, name)} />;
        const boxed = typeof row === "object" && row !== null;
        const several = alternatives && typeof row === "string" ? separated(row, prefer) : [];
        const lead = boxed && <span className="item-name">{index + 1}</span>;
        return (
          <div className={`item ${boxed ? "boxed" : ""}`} key={key}>
            <Field {...slot} row={{ lead, tools: tools(index, name) }} />
            {several.length > 1 && (
              <Note
                action={t("Make it {count} values", { count: several.length })}
                onAction={() => spread(several)}
              >
                {t("This is one value.")}
              </Note>
            )}
          </div>
        );
      })}
      <div className="row">
        {parts.toReversed().map((each) => (
          <Add key={each.key} onClick={() => add(blankOf(each))}>
            {t("Add {noun}", { noun: nounOf(each.schema).toLowerCase() })}
          </Add>
        ))}
        {!parts.length && (
          <Add onClick={() => add(firstBlank(item))}>
            {t("Add {noun}", { noun: nounOf(item).toLowerCase() })}
          </Add>
        )}
      </div>
    </div>
  );
}

function Card({ tools, ...slot }: Slot & { tools: ReactNode }) {
  const findings = use(Form).findings?.filter((each) => isWithin(each.path, slot.path)) ?? [];
  const keys = Object.keys(slot.schema.properties ?? {});
  const first = memberOf(slot.value, keys[0] ?? "");
  const name = slot.schema.required?.includes(keys[0] ?? "") && typeof first === "string" ? first : "";
  const holdsText = useHasPendingText(slot.path);
  const [open, setOpen] = useState(holdsText || !name || keys.length <= MAX_FIELDS_OPEN);
  return (
    <fieldset className="item boxed" aria-label={slot.label} data-path={slot.path}>
      <div className="form-head in-row">
        <Opener open={open} onToggle={() => setOpen(!open)}>
          {open ? slot.label : name || slot.label}
        </Opener>
        {tools}
      </div>
      {(open || holdsText) && (
        <div className="fields">
          <Fields {...slot} value={objectOf(slot.value)} />
        </div>
      )}
      <Findings findings={findings.filter((each) => !open || each.path === slot.path)} />
    </fieldset>
  );
}

/** Opens and closes an item. It is no `<button>`, which a read-only form would disable. */
function Opener({ open, onToggle, children }: { open: boolean; onToggle: () => void; children: string }) {
  return (
    <details
      className="opener"
      open={open}
      onToggle={({ currentTarget }) => currentTarget.open !== open && onToggle()}
    >
      <summary>
        <Icon name="chevron_right" />
        {children}
      </summary>
    </details>
  );
}

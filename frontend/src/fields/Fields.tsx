// The controls for an object: the keys that its schema names, and then those that the user does.
import { use } from "react";
import { t } from "../shared/i18n";
import { isObject, type JsonObject, memberOf, objectOf } from "../shared/json";
import type { PickLists } from "../shared/types";
import { Field } from "./Field";
import { type Change, Form, type Slot } from "./form";
import { asText, firstBlank, isBlank } from "./kinds";
import { named } from "./Name";
import { Add, Fold, keyFault, NameInput } from "./parts";
import { useRows } from "./rows";
import {
  below,
  essentialsFirst,
  isWithin,
  propertiesOf,
  resolve,
  type Schema,
  titleOf,
  withKey,
  withRenamedKey,
} from "./schema";

export interface FieldsProps extends Pick<Slot, "schema" | "path" | "templated" | "scope"> {
  value: JsonObject;
  onChange: Change<JsonObject>;
}

/** Edits an object that is a field's value. */
export function Part(slot: Slot) {
  const { schema } = slot;
  // A part that was added stays while its fields are empty: it has its own button to go.
  const stays = slot.required || (schema.properties && !sourceOf(schema));
  return (
    <div className={`fields ${schema.properties ? "part" : ""}`}>
      <Fields
        {...slot}
        of={slot.label}
        value={objectOf(slot.value)}
        onChange={(next, typing) =>
          slot.onChange(stays || Object.keys(next).length ? next : undefined, typing)
        }
      />
    </div>
  );
}

/**
 * Edits an object's keys. `elsewhere` are those that the caller shows, and `of` names an object among other
 * fields.
 */
export function Fields({
  elsewhere = [],
  of,
  ...props
}: FieldsProps & { elsewhere?: string[]; of?: string }) {
  const { findings = [] } = use(Form);
  const shown = shownOf(props.schema, props.value).filter(([key]) => !elsewhere.includes(key));
  const folded = shown.filter(([, each]) => each["x-advanced"]).map(([key]) => key);
  const matters = (key: string) =>
    Object.hasOwn(props.value, key) || findings.some((each) => isWithin(each.path, below(props.path, key)));
  const field = (key: string) => <Property key={key} name={key} {...props} />;
  return (
    <>
      {shown.map(([key]) => !folded.includes(key) && field(key))}
      <Entries {...props} />
      {folded.length > 0 && (
        <Fold
          title={of ? t("{name}: more options", { name: of }) : t("More options")}
          wanted={folded.some(matters)}
        >
          {folded.map(field)}
        </Fold>
      )}
    </>
  );
}

/** Edits one key of an object. */
export function Property({ name, ...around }: FieldsProps & { name: string }) {
  const { catalog } = use(Form);
  const slot = slotOf(around, name);
  return (
    <Field
      {...slot}
      schema={withBorrowedFields(slot.schema, around, catalog)}
      prefer={asText(memberOf(around.value, slot.schema["x-type-from"] ?? ""))}
      ruledOut={!applies(slot.schema, around.value)}
    />
  );
}

export function slotOf({ schema, value, onChange, path, templated, scope }: FieldsProps, key: string): Slot {
  const own = resolve(memberOf(schema.properties, key), schema.root);
  return {
    schema: own,
    value: memberOf(value, key),
    label: titleOf(key, own),
    path: below(path, key),
    required: schema.required?.includes(key),
    templated,
    scope,
    onChange(next, typing) {
      let changed = withKey(value, key, next);
      // An empty field that this rules out is about to be hidden, and then nobody could remove it.
      for (const [other, each] of propertiesOf(schema)) {
        if (changed[other] === "" && !applies(each, changed)) changed = withKey(changed, other, undefined);
      }
      onChange(changed, typing);
    },
  };
}

/** Returns the sibling that names the tool, form or workflow whose fields an object has. */
export function sourceOf(schema: Schema): string | undefined {
  return schema["x-tool-from"] ?? schema["x-fields-from"];
}

function withBorrowedFields(schema: Schema, around: FieldsProps, catalog?: PickLists): Schema {
  const from = sourceOf(schema);
  const sibling = from && slotOf(around, from);
  const source = sibling && named(catalog, sibling.schema, sibling.value)?.schema;
  if (!source) return schema;
  const lent = resolve(source);
  const { properties, additionalProperties, root } = schema["x-tool-from"] ? essentialsFirst(lent) : lent;
  // A change to a row need not repeat what its form requires.
  const required = schema["x-partial"] ? [] : lent.required;
  return { ...schema, properties, required, additionalProperties, root };
}

function applies(schema: Schema, object: JsonObject): boolean {
  return Object.entries(schema["x-when"] ?? {}).every(([key, wanted]) =>
    wanted === null ? isBlank(object[key]) : object[key] === wanted,
  );
}

/** Returns the properties that have a value, or could use one. */
export function shownOf(schema: Schema, object: JsonObject): [string, Schema][] {
  return propertiesOf(schema).filter(([key, each]) => {
    const value = memberOf(object, key);
    const tool = each["x-tool-from"];
    if (each["x-widget"] === "members") return false;
    if (tool && isBlank(object[tool]))
      return isObject(value) ? Object.keys(value).length > 0 : !isBlank(value);
    const hasNoChoice = each.enum?.length === 1 && each.default !== undefined;
    return !isBlank(value) || (!hasNoChoice && applies(each, object));
  });
}

function Entries({ schema, value, onChange, path, templated, scope }: FieldsProps) {
  const isFree = (key: string) => memberOf(schema.properties, key) === undefined;
  const all = Object.entries(value);
  const entries = all.filter(([key]) => isFree(key));
  const { keyed, holder, add, tools } = useRows(entries, (next) => {
    // The schema's own keys keep their places, and the others fill the places between.
    const kept = all.filter(([key]) => !isFree(key) || next.some(([own]) => own === key));
    const queue = [...next];
    const placed = kept.flatMap((entry) => (isFree(entry[0]) ? queue.splice(0, 1) : [entry]));
    onChange(Object.fromEntries([...placed, ...queue]));
  });
  const each = resolve(schema.additionalProperties, schema.root);
  const open = !schema.properties || isObject(schema.additionalProperties);
  if (!open && !entries.length) return null;
  return (
    <div className="items" ref={holder}>
      {!open && <p className="field-finding warning">{t("These keys are not known here:")}</p>}
      {keyed.map(({ row: [name, entry], key }, index) => (
        <div className="item boxed" key={key}>
          <Field
            schema={each}
            value={entry}
            label={name || t("Value")}
            path={below(path, name)}
            required
            templated={templated}
            scope={scope}
            onChange={(next, typing) =>
              onChange(withKey(value, name, next === undefined ? "" : next), typing)
            }
            row={{
              twoLines: true,
              tools: tools(index, name || t("Value")),
              lead: (
                <NameInput
                  label={t("Key")}
                  placeholder={t("Key")}
                  value={name}
                  path={below(path, name)}
                  fault={(to) => keyFault(value, to)}
                  onChange={(to) => onChange(withRenamedKey(value, name, to))}
                />
              ),
            }}
          />
        </div>
      ))}
      {open && !Object.hasOwn(value, "") && (
        <Add onClick={() => add(["", firstBlank(each)])}>{t("Add a field")}</Add>
      )}
    </div>
  );
}

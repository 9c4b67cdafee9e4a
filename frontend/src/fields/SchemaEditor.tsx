// Edits a JSON Schema as a tree of named fields. What it has no control for, it leaves alone.
import { useId } from "react";
import { t } from "../shared/i18n";
import { type JsonObject, listOf, objectOf } from "../shared/json";
import type { Change, Slot } from "./form";
import { asText, LOOKS } from "./kinds";
import { Add, keyFault, NameInput } from "./parts";
import { useRows } from "./rows";
import { Choice } from "./scalars";
import { below, withKey, withRenamedKey } from "./schema";
import { TextBox } from "./TextBox";

const TYPES = {
  string: LOOKS.string.label,
  number: LOOKS.number.label,
  integer: t("Whole number"),
  boolean: LOOKS.boolean.label,
  array: LOOKS.array.label,
  object: LOOKS.object.label,
};

interface Props {
  shape: JsonObject;
  path: string;
  onChange: Change<JsonObject>;
}

export function SchemaEditor({ value, path, onChange }: Slot) {
  const props = { shape: objectOf(value), path, onChange };
  return (
    <div className="shape">
      <Type {...props} />
      <Inside {...props} />
    </div>
  );
}

function Type({ shape, onChange }: Props) {
  return (
    <Choice
      id={useId()}
      label={t("Type")}
      path=""
      schema={{ root: {}, enum: Object.keys(TYPES), "x-labels": TYPES }}
      value={shape.type}
      onChange={(type) => {
        const { items, properties, required, ...rest } = shape;
        onChange(withKey(rest, "type", type));
      }}
    />
  );
}

function Inside({ shape, path, onChange }: Props) {
  if (shape.type === "object") return <Members shape={shape} path={path} onChange={onChange} />;
  if (shape.type !== "array") return null;
  const item: Props = {
    shape: objectOf(shape.items),
    path: below(path, "items"),
    onChange: (items, typing) => onChange({ ...shape, items }, typing),
  };
  return (
    <div className="shape">
      <div className="form-head in-row">
        <span className="item-name">{t("Each item")}</span>
        <Type {...item} />
      </div>
      <Inside {...item} />
    </div>
  );
}

function Members({ shape, path, onChange }: Props) {
  const id = useId();
  const members = objectOf(shape.properties);
  const required = listOf(shape.required);
  function set(properties: JsonObject, wanted = required, typing?: string) {
    const kept = wanted.filter((name) => Object.hasOwn(properties, asText(name)));
    onChange(withKey({ ...shape, properties }, "required", kept.length ? kept : undefined), typing);
  }
  const { keyed, holder, add, tools } = useRows(Object.entries(members), (rows) =>
    set(Object.fromEntries(rows)),
  );
  return (
    <div className="items" ref={holder}>
      {keyed.map(({ row: [name, raw], key }, index) => {
        const member: Props = {
          shape: objectOf(raw),
          path: below(below(path, "properties"), name),
          onChange: (next, typing) => set(withKey(members, name, next), required, typing),
        };
        const others = required.filter((each) => each !== name);
        return (
          <fieldset className="item boxed shape" aria-label={name} data-path={member.path} key={key}>
            <div className="form-head in-row">
              <NameInput
                label={t("Key")}
                placeholder={t("Key")}
                value={name}
                path={member.path}
                fault={(to) => keyFault(members, to)}
                onChange={(to) =>
                  set(
                    withRenamedKey(members, name, to),
                    required.map((each) => (each === name ? to : each)),
                  )
                }
              />
              <Type {...member} />
              {tools(index, name)}
            </div>
            <div className="form-head in-row">
              <TextBox
                id={`${id}-${key}`}
                label={t("What it holds")}
                placeholder={t("What it holds")}
                text={asText(member.shape.description)}
                onText={(text) =>
                  member.onChange(withKey(member.shape, "description", text || undefined), `${id}-${key}`)
                }
              />
              <label className="choice">
                <input
                  type="checkbox"
                  checked={required.includes(name)}
                  onChange={({ target }) => set(members, target.checked ? [...others, name] : others)}
                />
                {t("Required")}
              </label>
            </div>
            <Inside {...member} />
          </fieldset>
        );
      })}
      {!Object.hasOwn(members, "") && (
        <Add onClick={() => add(["", { type: "string" }])}>{t("Add a field")}</Add>
      )}
    </div>
  );
}

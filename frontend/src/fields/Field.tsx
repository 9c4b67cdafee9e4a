import { type MouseEvent, type ReactNode, use, useId, useState } from "react";
import { flushSync } from "react-dom";
import { t } from "../shared/i18n";
import { Icon } from "../shared/ui";
import { JsonText, Script } from "./code";
import { Part, sourceOf } from "./Fields";
import { type ControlProps, Form, type Slot } from "./form";
import { useHeldJson } from "./held";
import {
  asJson,
  asText,
  blankOf,
  converted,
  fit,
  isBlank,
  type Kind,
  LOOKS,
  type Variant,
  variantsOf,
} from "./kinds";
import { List } from "./List";
import { Name } from "./Name";
import { Add, Findings, Help, Remove } from "./parts";
import { focusIn } from "./rows";
import { Shape } from "./Shape";
import { Choice, Duration, Switch, Typed } from "./scalars";
import { isWithin } from "./schema";
import "./fields.css";
import "./controls.css";

interface FieldProps extends Slot {
  /** Makes it a row without a label, such as a list's item: what comes before the control, and after it. */
  row?: { lead?: ReactNode; tools?: ReactNode; twoLines?: boolean };

  /** Its siblings rule it out, so it is shown only for its value's sake. */
  needless?: boolean;
}

const START_OF_NUMBER = /^-?(\.?|[\d.]+e[+-]?)$/i;
const NESTED: Kind[] = ["array", "object", "schema"];

/** Any value: its label, a control for the form that it has now, a choice of its other forms, its findings. */
export function Field({ row, needless, ...slot }: FieldProps) {
  const { schema, value, label, path, required } = slot;
  const id = useId();
  const { findings = [] } = use(Form);
  const heldJson = useHeldJson(path);
  const [chosen, choose] = useState(heldJson && "json");
  const widget = schema["x-widget"];
  const opens = schema["x-templated"] || widget === "template" || widget === "arguments";
  const templated = Boolean(slot.templated || opens) && !schema["x-fixed"];
  const variants = variantsOf(schema, templated);
  const variant = heldJson ? asJson(schema) : current(variants, slot, chosen);
  const { kind } = variant;

  const control: ControlProps = {
    ...slot,
    id,
    templated,
    schema: variant.schema,
    scope: schema["x-scope"] ?? slot.scope,
    onChange(next, typing) {
      // A number that may as well be text becomes text by being typed so.
      const loose = kind === "number" && variants.some((each) => each.kind === "string");
      choose(loose && typeof next === "string" && !START_OF_NUMBER.test(next) ? "string" : variant.key);
      slot.onChange(next, typing);
    },
  };

  const nested = NESTED.includes(kind);
  const optionalPart =
    kind === "schema" || (kind === "object" && variant.schema.properties && !isForm(variant));
  const absent = nested && isBlank(value) && !isForm(variant) && !(required && optionalPart);
  const ticks = kind === "boolean" && typeof schema.default === "boolean" && !row;
  const beside = row && !row.twoLines && !nested && kind !== "json";

  const misfit = !variants.some((each) => each.kind !== "json" && (isBlank(value) || fit(each, value)));
  const own = findings.filter((each) => (nested && !absent ? each.path === path : isWithin(each.path, path)));
  const usual = asText(schema.default);
  const hasDefault = nested && isBlank(value) && usual.length > 2;

  function start({ currentTarget }: MouseEvent) {
    const field = currentTarget.closest(".form-field");
    flushSync(() => control.onChange(hasDefault ? schema.default : started(variant)));
    focusIn(field);
  }

  const body = ticks || absent || hasDefault ? null : <Control kind={kind} {...control} />;
  const Label = nested || kind === "json" || widget === "code" ? "span" : "label";
  return (
    <div
      className={`form-field ${own.some((each) => each.severity === "ERROR") ? "invalid" : ""}`}
      data-path={path}
      {...(nested ? { role: "group", "aria-label": label } : {})}
    >
      <div className={`form-head ${row ? "in-row" : ""}`}>
        {ticks && <Switch {...control} />}
        {row ? (
          row.lead
        ) : (
          <Label
            className={`form-label ${required ? "required" : ""}`}
            htmlFor={Label === "label" ? id : undefined}
          >
            {label}
          </Label>
        )}
        {row && nested && !row.lead && <span className="item-name">{label}</span>}
        {beside ? body : <span className="spacer" />}
        {(absent || hasDefault) && <Add onClick={start}>{hasDefault ? t("Change") : t("Add")}</Add>}
        {variants.length > 1 && !misfit && (
          <KindChoice
            // Only Text can take over what is not JSON yet.
            variants={variants.filter((each) => !heldJson || ["json", "string"].includes(each.kind))}
            variant={variant}
            worded={!beside}
            onChange={(to) => {
              choose(to.key);
              const next = heldJson ? heldJson.text : converted(value, to);
              if (next !== value) slot.onChange(next);
            }}
          />
        )}
        {row?.tools}
        {!row && (misfit || needless || (optionalPart && !absent && !required)) && (
          <Remove name={label} onClick={() => slot.onChange(undefined)} />
        )}
      </div>
      {nested && !row && <Help text={schema.description} />}
      {!beside && body}
      {hasDefault && <code className="usual">{t("{value} (default)", { value: usual })}</code>}
      {misfit && (
        <p className="field-finding warning">{t("This is not the kind of value that belongs here.")}</p>
      )}
      {needless && (
        <p className="field-finding warning">
          {t("This does not go with the other choices here. Remove it, or change them.")}
        </p>
      )}
      {!nested && !row && <Help id={`${id}-help`} text={schema.description} />}
      <Findings findings={own} />
    </div>
  );
}

/** Whether an object's fields come from what a sibling names, and so are shown at once. */
function isForm({ schema }: Variant): boolean {
  return Boolean(schema.properties && sourceOf(schema));
}

function started(variant: Variant) {
  if (variant.kind === "array") return blankOf({ ...variant, schema: { ...variant.schema, minItems: 1 } });
  return variant.kind === "object" && !variant.schema.properties ? { "": "" } : blankOf(variant);
}

function current(variants: Variant[], { schema, value, prefer }: Slot, chosen?: string): Variant {
  const all = [...variants, ...(variants.some(({ kind }) => kind === "json") ? [] : [asJson(schema)])];
  const best = (value: NonNullable<Slot["value"]> | null) =>
    all.reduce((one, other) => (fit(other, value) > fit(one, value) ? other : one));
  const kept = variants.find(({ key }) => key === chosen);
  if (kept && (isBlank(value) ? kept.kind !== "null" || value === null : fit(kept, value))) return kept;
  if (!isBlank(value) || (value === null && variants.some(({ kind }) => kind === "null"))) return best(value);
  if (schema.default != null) return best(schema.default);
  return variants.find(({ kind }) => kind === prefer) ?? variants[0] ?? asJson(schema);
}

function Control({ kind, ...props }: ControlProps & { kind: Kind }) {
  switch (kind) {
    case "string":
    case "number":
    case "variable":
      return props.schema["x-widget"] === "code" ? <Script {...props} /> : <Typed kind={kind} {...props} />;
    case "boolean":
    case "choice":
      return <Choice {...props} />;
    case "name":
      return <Name {...props} />;
    case "duration":
      return <Duration {...props} />;
    case "array":
      return <List {...props} />;
    case "object":
      return <Part {...props} />;
    case "schema":
      return <Shape {...props} />;
    case "json":
      return <JsonText {...props} />;
    case "null":
      return <span className="nothing">{LOOKS.null.label}</span>;
  }
}

function KindChoice(props: {
  variants: Variant[];
  variant: Variant;
  worded: boolean;
  onChange: (variant: Variant) => void;
}) {
  const { variants, variant } = props;
  const name = ({ kind, key, schema }: Variant) =>
    (key !== kind && schema.title) ||
    (kind === "object" && schema.properties ? LOOKS.schema : LOOKS[kind]).label;
  return (
    <span className="kind-choice" title={name(variant)}>
      <Icon name={LOOKS[variant.kind].icon} />
      {props.worded && <span aria-hidden="true">{name(variant)}</span>}
      <Icon name="arrow_drop_down" />
      <select
        aria-label={t("Enter as")}
        value={variant.key}
        onChange={({ target }) => props.onChange(variants[target.selectedIndex] ?? variant)}
      >
        {variants.map((each) => (
          <option key={each.key} value={each.key}>
            {name(each)}
          </option>
        ))}
      </select>
    </span>
  );
}

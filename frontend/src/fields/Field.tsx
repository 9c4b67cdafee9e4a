import { type ComponentProps, type MouseEvent, type ReactNode, use, useId } from "react";
import { flushSync } from "react-dom";
import { t } from "../shared/i18n";
import { Icon } from "../shared/ui";
import { Cron } from "./Cron";
import { JsonText, Script } from "./code";
import { Part, sourceOf } from "./Fields";
import { type ControlProps, Form, type Slot } from "./form";
import { asText, blankOf, fit, isBlank, type Kind, LOOKS, type Variant, variantsOf } from "./kinds";
import { List } from "./List";
import { Name } from "./Name";
import { Add, Findings, Help, Remove } from "./parts";
import { focusIn } from "./rows";
import { SchemaEditor } from "./SchemaEditor";
import { Choice, Duration, Route, Switch } from "./scalars";
import { isWithin } from "./schema";
import { Typed } from "./Typed";
import { useVariant } from "./variant";
import { Zone } from "./Zone";
import "./fields.css";
import "./controls.css";

interface FieldProps extends Slot {
  /** Makes it a row without a label, such as a list's item: what comes before the control, and after it. */
  row?: { lead?: ReactNode; tools?: ReactNode; twoLines?: boolean };

  /** Its siblings rule it out, so it is shown only because it has a value. */
  ruledOut?: boolean;
}

const NESTED: Kind[] = ["array", "object", "schema"];

/**
 * Edits any value: shows its label, a control for its current variant, a choice of its other variants, and
 * its findings.
 */
export function Field({ row, ruledOut, ...slot }: FieldProps) {
  const { schema, value, label, path, required } = slot;
  const id = useId();
  const { findings = [] } = use(Form);
  const widget = schema["x-widget"];
  const opens = schema["x-templated"] || widget === "template" || widget === "arguments";
  const templated = Boolean(slot.templated || opens) && !schema["x-fixed"];
  const variants = variantsOf(schema, templated);
  const { variant, offered, reading, keep, change } = useVariant(variants, slot);
  // Text stays in its box while it is typed, whatever it is taken for.
  const kind = reading.isOn ? "string" : variant.kind;

  const control: ControlProps = {
    ...slot,
    id,
    templated,
    schema: variant.schema,
    scope: schema["x-scope"] ?? slot.scope,
    onChange(next, typing) {
      keep();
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

  const takesText = variants.some((each) => each.kind === "string");
  const body =
    ticks || absent || hasDefault ? null : <Control {...{ kind, reading, takesText }} {...control} />;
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
          <KindChoice variants={offered} variant={variant} worded={!beside} onChange={change} />
        )}
        {row?.tools}
        {!row && (misfit || ruledOut || (optionalPart && !absent && !required)) && (
          <Remove name={label} onClick={() => slot.onChange(undefined)} />
        )}
      </div>
      {nested && !row && <Help text={schema.description} />}
      {!beside && body}
      {hasDefault && <code className="usual">{t("{value} (default)", { value: usual })}</code>}
      {misfit && (
        <p className="field-finding warning">{t("This is not the kind of value that belongs here.")}</p>
      )}
      {ruledOut && (
        <p className="field-finding warning">
          {t("This does not go with the other choices here. Remove it, or change them.")}
        </p>
      )}
      {!nested && !row && <Help id={`${id}-help`} text={schema.description} />}
      <Findings findings={own} />
    </div>
  );
}

/** Tells whether an object's fields come from the resource that a sibling names, and so are shown at once. */
function isForm({ schema }: Variant): boolean {
  return Boolean(schema.properties && sourceOf(schema));
}

function started(variant: Variant) {
  if (variant.kind === "array") return blankOf({ ...variant, schema: { ...variant.schema, minItems: 1 } });
  return variant.kind === "object" && !variant.schema.properties ? { "": "" } : blankOf(variant);
}

function Control({ kind, reading, takesText, ...props }: ComponentProps<typeof Typed>) {
  switch (kind) {
    case "string":
    case "number":
    case "variable":
      if (props.schema["x-widget"] === "code") return <Script {...props} />;
      if (props.schema["x-route"]) return <Route {...props} />;
      return <Typed {...{ kind, reading, takesText }} {...props} />;
    case "boolean":
    case "choice":
      return <Choice {...props} />;
    case "name":
      if (props.schema["x-widget"] === "cron") return <Cron {...props} />;
      return props.schema["x-widget"] === "timezone" ? <Zone {...props} /> : <Name {...props} />;
    case "duration":
      return <Duration {...props} />;
    case "array":
      return <List {...props} />;
    case "object":
      return <Part {...props} />;
    case "schema":
      return <SchemaEditor {...props} />;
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

// The controls for single values.
import { useState } from "react";
import { t } from "../shared/i18n";
import type { Json } from "../shared/json";
import type { ControlProps } from "./form";
import { asText, isBlank, isNumber, isTemplate, readNumber } from "./kinds";
import { NameInput } from "./parts";
import { TextBox } from "./TextBox";

export function Route({ id, label, path, value, onChange }: ControlProps) {
  return (
    <NameInput
      {...{ id, label, path }}
      value={asText(value)}
      onChange={(name) => onChange(name || undefined)}
    />
  );
}

function same(one: Json, other: Json | undefined): boolean {
  const texts = typeof one === "string" && typeof other === "string";
  return texts ? one.toLowerCase() === other.toLowerCase() : one === other;
}

export function Choice({ id, label, schema, value, onChange, required }: ControlProps) {
  const known: Json[] = (schema.enum ?? [true, false]).filter((each) => each !== null);
  const all = isBlank(value) || known.some((each) => same(each, value)) ? known : [...known, value];
  const name = (each: Json) =>
    typeof each === "boolean"
      ? each
        ? t("Yes")
        : t("No")
      : (schema["x-labels"]?.[asText(each)] ?? asText(each));
  const at = all.includes(value ?? null)
    ? all.indexOf(value ?? null)
    : all.findIndex((each) => same(each, value));
  const unset = required ? t("Choose…") : t("Not set");
  return (
    <select
      id={id}
      aria-label={label}
      aria-describedby={`${id}-help`}
      className={at < 0 ? "unset" : undefined}
      value={asText(all[at])}
      onChange={({ target }) => onChange(all[target.selectedIndex - 1])}
    >
      <option value="" hidden={required}>
        {schema.default == null ? unset : t("{value} (default)", { value: name(schema.default) })}
      </option>
      {all.map((each) => (
        <option key={asText(each)} value={asText(each)}>
          {name(each)}
        </option>
      ))}
    </select>
  );
}

/** Edits a boolean that has a default. The default itself is left unwritten. */
export function Switch({ id, schema, value, onChange }: ControlProps) {
  return (
    <input
      id={id}
      type="checkbox"
      aria-describedby={`${id}-help`}
      checked={Boolean(value ?? schema.default)}
      onChange={({ target }) => onChange(target.checked === schema.default ? undefined : target.checked)}
    />
  );
}

const SECONDS = { seconds: 1, label: t("seconds"), iso: "PT#S" };
const MINUTES = { seconds: 60, label: t("minutes"), iso: "PT#M" };
const UNITS = [
  SECONDS,
  MINUTES,
  { seconds: 3600, label: t("hours"), iso: "PT#H" },
  { seconds: 86400, label: t("days"), iso: "P#D" },
];
type Unit = typeof SECONDS;

function measured(value: Json | undefined): [amount: string, unit?: Unit] {
  if (typeof value === "number") {
    const unit = UNITS.findLast((each) => value >= each.seconds && value % each.seconds === 0) ?? SECONDS;
    return [String(value / unit.seconds), unit];
  }
  const text = asText(value);
  const unit = UNITS.find((each) => each.iso === text.replace(/\d+/, "#"));
  return unit ? [text.replace(/\D/g, ""), unit] : [text];
}

export function Duration({ id, label, schema, value, onChange, templated, scope }: ControlProps) {
  const [typed, setTyped] = useState<{ amount: string; unit: Unit; value: Json | undefined }>();
  const [usual, usualUnit] = measured(schema.default);
  const [written, writtenUnit] = measured(value);
  const { amount, unit } =
    typed && typed.value === value
      ? typed
      : { amount: written, unit: writtenUnit ?? usualUnit ?? (written ? SECONDS : MINUTES) };
  const takesIso = [schema.type].flat().includes("string");

  function set(amount: string, unit: Unit, typing?: string) {
    const number = readNumber(amount);
    let next: Json | undefined = amount || undefined;
    if (typeof number === "number") next = Math.round(number * unit.seconds * 1000) / 1000;
    if (takesIso && unit !== SECONDS && /^\d+$/.test(amount)) next = unit.iso.replace("#", amount);
    setTyped({ amount, unit, value: next });
    if (next !== value) onChange(next, typing);
  }

  return (
    <div className="duration">
      <TextBox
        id={id}
        label={label}
        text={amount}
        scope={scope}
        numeric
        takes={templated ? "template" : undefined}
        placeholder={unit === usualUnit ? usual : ""}
        onText={(text, isTyped) => set(text, unit, isTyped ? id : undefined)}
      />
      {(!amount || (!isTemplate(amount) && isNumber(readNumber(amount)))) && (
        <select
          aria-label={t("Unit")}
          value={unit.seconds}
          onChange={({ target }) => set(amount, UNITS[target.selectedIndex] ?? SECONDS)}
        >
          {UNITS.map((each) => (
            <option key={each.seconds} value={each.seconds}>
              {each.label}
            </option>
          ))}
        </select>
      )}
    </div>
  );
}

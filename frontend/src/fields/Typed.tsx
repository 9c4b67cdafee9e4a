// The control for whatever is typed as a line of text.
import { t, timeZone } from "../shared/i18n";
import { type Json, stringify } from "../shared/json";
import { inOwnZone } from "./dateTimes";
import { type ControlProps, useSpelling } from "./form";
import { asText, type Kind, kindOf, LOOKS, readNumber } from "./kinds";
import { literalOf, readLiteral } from "./literals";
import { jsonProblem, Note } from "./parts";
import { usePendingText } from "./pendingText";
import { TextBox } from "./TextBox";
import type { Reading } from "./variant";

interface Props extends ControlProps {
  kind: Kind;
  reading: Reading;
  /** The field would take any text, so no finding would stop a bad number. */
  takesText: boolean;
}

function placeholderOf({ schema, kind }: Props): string {
  const example = schema.examples?.[0];
  if (asText(schema.default)) return asText(schema.default);
  if (example) return t("For example {example}", { example: asText(example) });
  if (schema.format === "date-time") return t("For example {example}", { example: "2030-01-31 09:30" });
  return kind === "variable" || schema["x-widget"] === "path" ? t("Pick a variable") : "";
}

/**
 * Edits a value as a line of text. In a number's field, other text is stored as text, where validation finds
 * it.
 */
export function Typed(props: Props) {
  const { id, label, path, schema, value, onChange, kind, templated, reading } = props;
  const numeric = kind === "number";
  const { pending, hold, release } = usePendingText(numeric ? "number" : "json", { path, label, value });
  const usual = value === null && reading.isOn && reading.literals ? stringify(value) : asText(value);
  const [spelling, spell] = useSpelling(value === "" ? undefined : value, usual);
  const text = pending?.text ?? spelling;
  const isBadNumber = (text: string) =>
    numeric && text !== "" && readNumber(text) === undefined && !(templated && text.startsWith("{"));

  function set(text: string, next: Json | undefined, typing?: string) {
    release();
    spell(text, next);
    onChange(next, typing);
  }

  function take(text: string, typed: boolean) {
    if (isBadNumber(text) && props.takesText) return hold(text, t("This is not a number."));
    let read: Json | undefined = numeric ? readNumber(text) : undefined;
    if (reading.isOn) {
      reading.turn(true);
      try {
        read = interpret(text, reading, (text) => readLiteral(text, templated));
      } catch (error) {
        return hold(text, jsonProblem(error));
      }
    }
    set(text, read === undefined ? text || undefined : read, typed ? id : undefined);
  }

  function switchTo(next: Json) {
    set(text, next);
    reading.turn(next !== text);
  }

  const other = interpret(text, reading, (text) => literalOf(text, templated));
  // One bracket may yet become a placeholder or plain text.
  const isStart = !numeric && text.length === 1 && Boolean(pending);
  const isJson = !numeric && !isStart && Boolean(pending || (value && typeof value === "object"));
  const widget = schema["x-widget"];
  const braces = kind === "string" ? "text" : "template";
  return (
    <TextBox
      id={id}
      label={label}
      text={text}
      scope={props.scope}
      takes={widget === "path" ? "path" : templated ? braces : undefined}
      placeholder={placeholderOf(props)}
      multiline={kind === "string" && (isJson || widget === "text" || text.includes("\n"))}
      mono={isJson || widget === "variable"}
      numeric={numeric}
      mayBeJson={isStart}
      problem={pending?.problem ?? (isBadNumber(text) ? t("This is not a number.") : undefined)}
      onText={take}
    >
      {pending && !numeric && <Note action={t("Keep it as text")} onAction={() => switchTo(text)} />}
      {!pending && !numeric && other !== undefined && (
        <OtherReading
          other={other}
          isTaken={value !== text}
          onSwitch={() => switchTo(value === text ? other : text)}
        />
      )}
    </TextBox>
  );
}

/** Returns what the text stands for, or undefined if it stands for itself. */
function interpret(
  text: string,
  { literals, moments, days }: Reading,
  literal: (text: string) => Json | undefined,
) {
  const moment = (each: Json) => (moments && typeof each === "string" ? inOwnZone(each, days) : undefined);
  const value = moment(text) ?? (literals ? literal(text) : undefined);
  return Array.isArray(value) ? value.map((each) => moment(each) ?? each) : value;
}

/** Says which of a text's two readings counts, and offers the other. */
function OtherReading({ other, isTaken, onSwitch }: { other: Json; isTaken: boolean; onSwitch: () => void }) {
  const words = { kind: LOOKS[kindOf(other)].label, zone: timeZone };
  const [says, action] =
    typeof other === "string"
      ? isTaken
        ? [t("In your time zone, {zone}.", words), t("Keep it as typed")]
        : [t("As a time, this is in UTC."), t("Take it in my time zone")]
      : isTaken
        ? [t("Taken as: {kind}.", words), t("Keep it as text")]
        : [t("This is text."), t("Take it as: {kind}", words)];
  return (
    <Note action={action} onAction={onSwitch}>
      {says}
    </Note>
  );
}

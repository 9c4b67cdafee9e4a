// Parses the text that is typed into a field that takes any JSON value.
import { type Json, stringify } from "../shared/json";
import { readJson } from "../shared/jsonText";
import { readNumber } from "./kinds";

const WORD = /^(true|false|null)$/i;
/** Matches a number, but not `007`, `+44` or `12e45`, which are more often codes. */
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
/** Matches the start of JSON, but not a placeholder or `[Urgent] Call back`. */
const START_OF_JSON = /^(\{(?!\{)|\[\s*($|[["'\d-]|\{(?!\{)|\{\{[^{}]*\}\}\s*,|(true|false|null)\b))/;
const STRING_OR_PLACEHOLDER = /"(?:[^"\\]|\\.)*"|\{\{\s*\$[^{}]*\}\}/g;

/** Reads JSON in which a placeholder may lack its quotes, as in `{"id": {{$.id}}}`. */
export function readTemplatedJson(text: string): Json {
  return readJson(
    text.replace(STRING_OR_PLACEHOLDER, (found) => (found[0] === "{" ? stringify(found) : found)),
  );
}

/** Returns the value that the text spells, or undefined for plain text. Throws for JSON that has a mistake. */
export function readLiteral(typed: string, templated = false): Json | undefined {
  const text = typed.trim();
  if (WORD.test(text)) return readJson(text.toLowerCase());
  if (NUMBER.test(text)) return readNumber(text);
  if (!/^(\[|\{(?!\{))/.test(text)) return undefined;
  try {
    return templated ? readTemplatedJson(text) : readJson(text);
  } catch (error) {
    if (START_OF_JSON.test(text)) throw error;
    return undefined;
  }
}

/** Does as `readLiteral`, but returns undefined for JSON that has a mistake. */
export function literalOf(text: string, templated = false): Json | undefined {
  try {
    return readLiteral(text, templated);
  } catch {
    return undefined;
  }
}

/** Spells a value so that the text "true" can be told from true. */
export function spelled(value: Json): string {
  if (typeof value !== "string") return stringify(value);
  return value && literalOf(value) === undefined ? value : `"${value}"`;
}

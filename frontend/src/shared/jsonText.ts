// JSON that a person wrote, whose mistakes need a place.
import { jsonLanguage } from "@codemirror/lang-json";
import { t } from "./i18n";
import { isObject, type Json, parse } from "./json";
import type { Dsl } from "./types";

const MOST_MEGABYTES = 16;

/** Also refuses what `parse` would lose without a word: a repeated key, or a number past a double. */
export function readJson(text: string): Json {
  const at = (offset: number, cause: string) => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const column = (lines.at(-1)?.length ?? 0) + 1;
    return new Error(t("Line {line}, column {column}: {cause}", { line: lines.length, column, cause }));
  };
  const keys: Set<Json>[] = [];
  jsonLanguage.parser.parse(text).iterate({
    enter({ type, from, to }) {
      if (type.isError) {
        const ended = !text.slice(from).trim();
        throw at(from, ended ? t("The text ends too early.") : t("This is not valid JSON."));
      }
      if (type.name === "Object") keys.push(new Set());
      if (type.name === "Number" && Math.abs(Number(text.slice(from, to))) === Infinity) {
        if (/[.e]/i.test(text.slice(from, to))) throw at(from, t("This number is too large."));
      }
      if (type.name === "PropertyName") {
        const key = text.slice(from, to);
        if (keys.at(-1)?.has(key)) throw at(from, t("The key {key} is repeated.", { key }));
        keys.at(-1)?.add(key);
      }
    },
    leave({ type }) {
      if (type.name === "Object") keys.pop();
    },
  });
  return parse(text);
}

export function readDsl(text: string): Dsl {
  const dsl = readJson(text);
  if (!isObject(dsl)) throw new Error(t("A definition is a JSON object with nodes and edges."));
  return dsl;
}

/** Without its byte order mark. */
export async function textOf(file: File): Promise<string> {
  if (file.size > MOST_MEGABYTES * 2 ** 20) {
    throw new Error(t("{file} is larger than {most} MB.", { file: file.name, most: MOST_MEGABYTES }));
  }
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(t("{file} is not UTF-8 text. Save it as UTF-8.", { file: file.name }));
  }
}

// Parses JSON that a person wrote, and says where its mistakes are.
import { jsonLanguage } from "@codemirror/lang-json";
import { t } from "./i18n";
import { isObject, type Json, parse, stringify } from "./json";
import type { Dsl } from "./types";

const MAX_MEGABYTES = 16;

/**
 * Parses JSON, and also refuses what `parse` would lose in silence: a repeated key, or a number past a
 * double.
 */
export function readJson(text: string): Json {
  const at = (offset: number, cause: string) => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const column = (lines.at(-1)?.length ?? 0) + 1;
    return new Error(t("Line {line}, column {column}: {cause}", { line: lines.length, column, cause }));
  };
  const keys: Set<Json>[] = [];
  jsonLanguage.parser.parse(text).iterate({
    enter({ type, from, to }) {
      if (type.isError) throw at(from, mistake(text.slice(0, from), text.slice(from)));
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

function mistake(before: string, rest: string): string {
  if (!rest.trim()) return t("The text ends too early.");
  if (/,\s*$/.test(before) && /^\s*[\]}]/.test(rest)) return t("Remove the comma before this bracket.");
  if (/^\/[/*]/.test(rest)) return t("JSON has no comments. Remove this one.");
  // In a place for text, the parser stops at the opening quote whatever is wrong inside.
  if (rest.startsWith('"') && !/^"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"/u.test(rest)) {
    return t("This text lacks its closing quote, or has a backslash, tab or line break that is not escaped.");
  }
  const found = rest.match(/^[\p{L}\p{N}]{1,20}|^./su)?.[0] ?? "";
  const code = found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return t("JSON does not allow {found} here.", { found: /[\p{C}\p{Z}]/u.test(found) ? `U+${code}` : found });
}

export function readDsl(text: string): Dsl {
  const dsl = readJson(text);
  if (!isObject(dsl)) throw new Error(t("A definition is a JSON object with nodes and edges."));
  return dsl;
}

/** Returns a definition's text with another `id`, and all else as it was spelled. */
export function withId(text: string, id: string): string {
  const properties = jsonLanguage.parser.parse(text).topNode.getChild("Object")?.getChildren("Property");
  const value = properties?.find(
    ({ firstChild: key }) => parse(text.slice(key?.from, key?.to)) === "id",
  )?.lastChild;
  return value ? text.slice(0, value.from) + stringify(id) + text.slice(value.to) : text;
}

/** Returns a file's definition, and its text without the byte order mark. */
export async function readFile(file: File): Promise<{ text: string; dsl: Dsl }> {
  const text = await textOf(file);
  if (!text.trim()) throw new Error(t("{file} is empty.", { file: file.name }));
  const dsl = readDsl(text);
  if (!("nodes" in dsl || "edges" in dsl)) {
    throw new Error(t("{file} is not a workflow: it has neither nodes nor edges.", { file: file.name }));
  }
  return { text, dsl };
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_MEGABYTES * 2 ** 20) {
    throw new Error(t("{file} is larger than {most} MB.", { file: file.name, most: MAX_MEGABYTES }));
  }
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(t("{file} is not UTF-8 text. Save it as UTF-8.", { file: file.name }));
  }
}

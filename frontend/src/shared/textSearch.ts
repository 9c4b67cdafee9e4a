// Searching and sorting text as people read it.
import { language } from "./i18n";

/** Returns the text without case, accents or full-width forms. */
export function plain(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

/** Tells whether each word of the query, in any order, is somewhere in the texts. */
export function matches(query: string, ...texts: (string | undefined)[]): boolean {
  const all = plain(texts.join("\n"));
  return plain(query)
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** Orders apple, Banana, Émile, Zürich; and 2 before 10. */
export const byReading = new Intl.Collator(language || undefined, { numeric: true }).compare;

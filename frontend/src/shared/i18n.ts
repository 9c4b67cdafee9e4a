// Each folder keeps the Chinese for its own sentences in a zh.json.
const catalogs = import.meta.glob<Record<string, string>>("../**/zh.json", {
  eager: true,
  import: "default",
});

export const language = document.documentElement.lang;

const translations = new Map(
  language.startsWith("zh") ? Object.values(catalogs).flatMap(Object.entries) : [],
);

/** The sentence must be written out, so that it can be found. `values` fill its `{blanks}`. */
export function t(sentence: string, values: Record<string, string | number> = {}): string {
  const wording: string = translations.get(sentence) ?? sentence;
  return wording.replace(/\{(\w+)\}/g, (blank, name: string) => String(values[name] ?? blank));
}

/** In UTC and spelled as the server spells it, since its cards and the rows' values stand on the same pages. */
export function formatTime(iso: string): string {
  return `${new Date(iso).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

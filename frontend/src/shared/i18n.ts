// Each folder keeps the Chinese for its own sentences in a zh.json.
const catalogs = import.meta.glob<Record<string, string>>("../**/zh.json", {
  eager: true,
  import: "default",
});

export const language = document.documentElement.lang;

const translations = new Map(
  language.startsWith("zh") ? Object.values(catalogs).flatMap(Object.entries) : [],
);

/** Translates a sentence, which must be a literal so that it can be found. `values` fill its `{blanks}`. */
export function t(sentence: string, values: Record<string, string | number> = {}): string {
  const wording: string = translations.get(sentence) ?? sentence;
  return wording.replace(/\{(\w+)\}/g, (blank, name: string) => String(values[name] ?? blank));
}

/** The member's time zone, by its IANA name. */
export const timeZone = knownZone(document.querySelector<HTMLMetaElement>("meta[name=time-zone]")?.content);

/**
 * Returns the zone, or UTC if the browser is too old to know it. Each time that is shown names its offset.
 */
function knownZone(name = "UTC"): string {
  try {
    new Date().toLocaleString("en", { timeZone: name });
    return name;
  } catch {
    return "UTC";
  }
}

/** Spells a moment as the server does, since its cards stand on the same pages: `2030-01-31 17:30:00 UTC+8`. */
export function formatTime(iso: string, zone?: string): string {
  // Swedish writes dates as ISO 8601 does.
  return new Date(iso)
    .toLocaleString("sv-SE", { timeZone: zone ? knownZone(zone) : timeZone, timeZoneName: "shortOffset" })
    .replace(/GMT(\+0$)?/, "UTC")
    .replace("\u2212", "-");
}

// A date and time that a member types is in their zone. Workflows read one without an offset as UTC.
import { timeZone } from "../shared/i18n";

const DATE = String.raw`(\d{4})[-/年](\d\d?)[-/月](\d\d?)日?`;
const TIME = String.raw`(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?`;
const LOCAL = new RegExp(String.raw`^${DATE}(?:(?:(?<=日)|T|\s+)${TIME})?$`, "i");
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

/** Returns the zone's offset at an instant, as in `+05:30`. */
function offsetAt(instant: number): string {
  const text = new Date(instant).toLocaleString("en", { timeZone, timeZoneName: "longOffset" });
  return /GMT([+-]\d\d:\d\d)/.exec(text)?.[1] ?? "+00:00";
}

/** Returns a date and time without an offset as ISO 8601 with the member's; or undefined for any other text. */
export function inOwnZone(text: string, takesDays: boolean): string | undefined {
  const parts = LOCAL.exec(text.trim())?.slice(1);
  if (!parts || !(parts[3] || takesDays) || timeZone === "UTC") return undefined;
  const [year, month, day, hour, minute, second] = parts.map((each = "") => each.padStart(2, "0"));
  const fraction = parts[6] ?? "";
  const local = `${year}-${month}-${day}T${hour}:${minute}:${second}`;
  const asUtc = Date.parse(`${local}Z`);
  if (Number.isNaN(asUtc) || !new Date(asUtc).toISOString().startsWith(local)) return undefined;
  // A time that the clocks skip or repeat takes the offset from before the change.
  const offsets = [offsetAt(asUtc - DAY), offsetAt(asUtc + DAY)];
  return (
    local +
    fraction +
    (offsets.find((offset) => offsetAt(Date.parse(local + offset)) === offset) ?? offsets[0])
  );
}

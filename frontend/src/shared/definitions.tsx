// Words and badges for a version of a workflow.
import { t } from "./i18n";
import { stringify } from "./json";
import type { Version } from "./types";

export function VersionBadge({ version, status }: Pick<Version, "version" | "status">) {
  const [tone, word] = {
    DRAFT: ["", t("Draft")],
    PUBLISHED: ["success", t("Published")],
    DISABLED: ["warning", t("Disabled")],
  }[status];
  return (
    <span className={`badge ${tone}`}>
      v{version} · {word}
    </span>
  );
}

export function randomKey(bytes: number): string {
  // randomUUID exists only under HTTPS.
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (each) => each.toString(16).padStart(2, "0")).join("");
}

const unanswered = new Map<string, string>();

/** Gives `send` an idempotency key that stays the same for `what` until it succeeds, as a reply may be lost. */
export async function sendOnce<T>(what: unknown, send: (idempotencyKey: string) => Promise<T>): Promise<T> {
  const name = stringify(what);
  const key = unanswered.get(name) ?? randomKey(16);
  unanswered.set(name, key);
  const reply = await send(key);
  unanswered.delete(name);
  return reply;
}

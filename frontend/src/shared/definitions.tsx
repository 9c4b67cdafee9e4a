// Words and badges for a version of a workflow.
import { t } from "./i18n";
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

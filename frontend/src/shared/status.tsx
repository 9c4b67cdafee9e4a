// How statuses, times and numbers read.
import { language, t } from "./i18n";
import type { Status } from "./types";
import { Icon } from "./ui";
import "./status.css";

type Look = { label: string; tone: string; icon: string };

export const STATUSES: Record<Status, Look> = {
  CREATED: { label: t("Starting"), tone: "info", icon: "hourglass_empty" },
  RUNNING: { label: t("Running"), tone: "info", icon: "progress_activity" },
  INTERRUPTED: { label: t("Waiting"), tone: "warning", icon: "pause_circle" },
  SUCCEEDED: { label: t("Succeeded"), tone: "success", icon: "check_circle" },
  FAILED: { label: t("Failed"), tone: "error", icon: "error" },
  REJECTED: { label: t("Rejected"), tone: "", icon: "thumb_down" },
  CANCELLED: { label: t("Cancelled"), tone: "", icon: "block" },
  COMPENSATING: { label: t("Undoing"), tone: "info", icon: "undo" },
  COMPENSATED: { label: t("Undone"), tone: "", icon: "undo" },
  COMPENSATION_FAILED: { label: t("Undo failed"), tone: "error", icon: "error" },
};

export const isBusy = (status: Status) => ["CREATED", "RUNNING", "COMPENSATING"].includes(status);

export function StatusBadge({ status }: { status: Status }) {
  const { label, tone, icon } = STATUSES[status];
  return (
    <span className={`badge run-status ${tone}`}>
      <Icon name={icon} />
      {label}
    </span>
  );
}

export function lookOf({
  status,
  wait,
}: {
  status: "RUNNING" | "SUCCESS" | "FAILURE" | "SKIPPED";
  wait?: unknown;
}): Look {
  return {
    RUNNING: wait ? STATUSES.INTERRUPTED : STATUSES.RUNNING,
    SUCCESS: STATUSES.SUCCEEDED,
    FAILURE: STATUSES.FAILED,
    SKIPPED: { label: t("Skipped"), tone: "", icon: "block" },
  }[status];
}

export function starterOf({ headless, userName }: { headless: boolean; userName: string | null }): string {
  const name = userName ?? t("a former member");
  return headless ? t("A trigger, as {name}", { name }) : name;
}

export const formatCount = (count: number) => count.toLocaleString(language);

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

export function formatDuration(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, each]) => milliseconds >= each) ?? ["millisecond", 1];
  return (milliseconds / size).toLocaleString(language, { style: "unit", unit, maximumFractionDigits: 1 });
}

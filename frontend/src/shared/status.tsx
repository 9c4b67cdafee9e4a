// Formats statuses, times and numbers.
import { language, t } from "./i18n";
import type { Execution, Status } from "./types";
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

const TIMED_OUT: Look = { label: t("Timed out"), tone: "warning", icon: "timer_off" };
const IN_DOUBT: Look = { label: t("In doubt"), tone: "warning", icon: "help" };

export const isBusy = (status: Status) => ["CREATED", "RUNNING", "COMPENSATING"].includes(status);

/** A run's status, with the facts that tell apart the cases which share one. */
export type Standing = Pick<Execution, "status"> &
  Partial<Pick<Execution, "queued" | "cancelled" | "undoing" | "partlyUndone" | "timedOut">>;

/**
 * A run gets the look of the first case that holds. The server's `Execution.status_label` words the same
 * cases.
 */
const CASES: {
  status: Status;
  fact: Exclude<keyof Standing, "status">;
  look: Partial<Look> & { label: string };
}[] = [
  { status: "CREATED", fact: "queued", look: { label: t("Queued"), tone: "warning", icon: "schedule" } },
  { status: "INTERRUPTED", fact: "undoing", look: { label: t("Undo waiting") } },
  { status: "INTERRUPTED", fact: "cancelled", look: { ...IN_DOUBT, label: t("Cancelled, in doubt") } },
  { status: "RUNNING", fact: "cancelled", look: { label: t("Cancelling") } },
  { status: "COMPENSATED", fact: "partlyUndone", look: { label: t("Partly undone"), tone: "warning" } },
  { status: "REJECTED", fact: "timedOut", look: TIMED_OUT },
];

function lookOfRun(run: Standing): Look {
  const own = CASES.find(({ status, fact }) => status === run.status && run[fact]);
  return { ...STATUSES[run.status], ...own?.look };
}

/** Each label that a run may have, with the query that finds just those runs. */
export const STATUS_FILTERS = (Object.keys(STATUSES) as Status[]).flatMap((status) => {
  const { label } = STATUSES[status];
  const cases = CASES.filter((each) => each.status === status);
  const without = (others: typeof CASES) => Object.fromEntries(others.map(({ fact }) => [fact, false]));
  return [
    { name: status, label, query: { status, ...without(cases) } },
    ...cases.map(({ fact, look }, at) => ({
      name: `${status}-${fact}`,
      label: look.label,
      query: { status, ...without(cases.slice(0, at)), [fact]: true },
    })),
  ];
});

export function StatusBadge(run: Standing) {
  const { label, tone, icon } = lookOfRun(run);
  return (
    <span className={`badge run-status ${tone}`}>
      <Icon name={icon} />
      {label}
    </span>
  );
}

export function lookOf(step: {
  status: "RUNNING" | "SUCCESS" | "FAILURE" | "SKIPPED";
  wait?: unknown;
  verdict?: "rejected" | "timeout" | null;
}): Look {
  if (step.verdict) return step.verdict === "timeout" ? TIMED_OUT : { ...STATUSES.REJECTED, tone: "error" };
  const waiting = step.wait === "in_doubt" ? IN_DOUBT : STATUSES.INTERRUPTED;
  return {
    RUNNING: step.wait ? waiting : STATUSES.RUNNING,
    SUCCESS: STATUSES.SUCCEEDED,
    FAILURE: STATUSES.FAILED,
    SKIPPED: { label: t("Skipped"), tone: "", icon: "block" },
  }[step.status];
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

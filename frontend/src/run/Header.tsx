// The top of the run view: what ran, how it stands, and why it failed.
import { useEffect, useState } from "react";
import { formatTime, t } from "../shared/i18n";
import { formatCount, formatDuration, StatusBadge, starterOf } from "../shared/status";
import { Button, Icon } from "../shared/ui";
import { revealed } from "../shared/Value";
import { CancelDialog, Retry } from "./Actions";
import type { Execution, Progress, Verb } from "./types";

export function Header({ execution, may }: { execution: Execution; may: Verb[] }) {
  const [cancelling, setCancelling] = useState(false);
  const { id, status, workflowName, workflowCode } = execution;
  const failed = status === "FAILED";
  const cancellable = failed || (!execution.endTime && status !== "COMPENSATING");
  useEffect(() => {
    document.title = `${workflowName} · ${t("Run {id}", { id })}`;
  }, [workflowName, id]);
  return (
    <header className="run-bar">
      <a className="button small quiet square" href="/runs/" aria-label={t("All runs")} title={t("All runs")}>
        <Icon name="arrow_back" />
      </a>
      <div className="run-title">
        <div className="row">
          <h1>{workflowName}</h1>
          <span role="status" aria-label={t("Status of the run")}>
            <StatusBadge status={status} />
          </span>
        </div>
        <ul className="help">
          <li>{t("Run {id}", { id })}</li>
          <li>
            <a href={`/runs/?workflow=${encodeURIComponent(workflowCode)}`}>{workflowCode}</a> v
            {execution.workflowVersion}
          </li>
          <li>{starterOf(execution)}</li>
          <li>{formatTime(execution.beginTime)}</li>
          <li
            title={execution.endTime ? t("Ended {time}", { time: formatTime(execution.endTime) }) : undefined}
          >
            {execution.durationMs === null ? (
              <Elapsed since={execution.beginTime} />
            ) : (
              formatDuration(execution.durationMs)
            )}
          </li>
          {execution.totalTokens > 0 && (
            <li>{t("{count} tokens", { count: formatCount(execution.totalTokens) })}</li>
          )}
        </ul>
      </div>
      <div className="row">
        {may.includes("query") && (
          <a className="button small" href={`/designer/${execution.workflowDefId}`}>
            <Icon name="account_tree" />
            {t("Open in designer")}
          </a>
        )}
        {may.includes("cancel") && cancellable && (
          <Button className="small danger" icon="stop_circle" onClick={() => setCancelling(true)}>
            {t("Cancel…")}
          </Button>
        )}
      </div>
      {cancelling && <CancelDialog id={id} failed={failed} onClose={() => setCancelling(false)} />}
    </header>
  );
}

function Elapsed({ since }: { since: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(Math.round((now - Date.parse(since)) / 1000), 1);
  return t("{duration} so far", { duration: formatDuration(seconds * 1000) });
}

export function Cause(props: { progress: Progress; may: Verb[]; onShow: (path: string) => void }) {
  const { execution, cause } = props.progress;
  const { status, errorMsg } = execution;
  if (!errorMsg) return null;
  // A run whose definition is disabled has a reason to give, and has not failed.
  if (!execution.endTime) return <p className="run-note warning">{errorMsg}</p>;
  const name = cause?.nodeName ?? "";
  const titles: Partial<Record<typeof status, string>> = {
    COMPENSATED: t("The run failed at “{name}”, and was undone", { name }),
    COMPENSATION_FAILED: t("“{name}” could not be undone, so its change is still in place", { name }),
  };
  return (
    <section className="run-note error run-cause" role="alert" aria-label={t("Why it failed")}>
      <Icon name="error" />
      <div>
        <h2>
          {cause && cause.nodeType !== "fail"
            ? (titles[status] ?? t("The run failed at “{name}”", { name }))
            : t("The run failed")}
        </h2>
        <p>{revealed(errorMsg)}</p>
      </div>
      <div className="row">
        {cause && (
          <Button className="small" onClick={() => props.onShow(cause.path)}>
            {t("Show the step")}
          </Button>
        )}
        {props.may.includes("run") && !execution.restricted && status.endsWith("FAILED") && (
          <Retry progress={props.progress} />
        )}
      </div>
    </section>
  );
}

// The top of the run's page: its workflow and its status.
import { useEffect, useState } from "react";
import { formatTime, t } from "../shared/i18n";
import { formatCount, formatDuration, StatusBadge, starterOf } from "../shared/status";
import type { Execution, Verb } from "../shared/types";
import { Button, Icon } from "../shared/ui";
import { CancelDialog } from "./Actions";

export function Header({ execution, may }: { execution: Execution; may: Verb[] }) {
  const [cancelling, setCancelling] = useState(false);
  const { id, status, workflowName, workflowCode } = execution;
  const failed = status === "FAILED";
  const cancellable = failed || !(execution.endTime || execution.cancelled || execution.undoing);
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
            <StatusBadge {...execution} />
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
      {cancelling && (failed || !execution.cancelled) && (
        <CancelDialog id={id} failed={failed} onClose={() => setCancelling(false)} />
      )}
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

import { useEffect } from "react";
import { useQueryString } from "../run/queryString";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { Pager } from "../shared/Pager";
import { formatCount, formatDuration, STATUS_FILTERS, StatusBadge, starterOf } from "../shared/status";
import type { Execution } from "../shared/types";
import { Button, Empty, Failure, Loading } from "../shared/ui";
import "./runs.css";

const PAGE_SIZE = 25;
const MAX_PAGE = 1_000_000;
const REFRESH_MS = 5000;

export function Page({ workflows, may }: Component<"RunsPageProps">) {
  const [view, setView] = useQueryString<"status" | "workflow" | "page">();
  const { status = "", workflow = "" } = view;
  const page = Math.min(Math.max(Math.trunc(Number(view.page)) || 1, 1), MAX_PAGE);
  const filter = STATUS_FILTERS.find(({ name }) => name === status)?.query;
  const query = { ...filter, workflowCode: workflow, pageNo: page, pageSize: PAGE_SIZE };
  const { data, error, loading, reload } = useLoad(
    (signal) => api.get("workflow/execution/page", query, signal),
    [status, workflow, page],
  );
  useEffect(() => {
    const timer = loading ? undefined : setInterval(() => document.hidden || reload(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [loading, reload]);

  const unlisted =
    workflow && !workflows.some(({ code }) => code === workflow) ? [{ code: workflow, name: workflow }] : [];
  return (
    <>
      <header className="shell-head">
        <h1>{t("Runs")}</h1>
        <div className="runs-filters">
          <select
            aria-label={t("Workflow")}
            value={workflow}
            onChange={(event) => setView({ status, workflow: event.target.value })}
          >
            <option value="">{t("All workflows")}</option>
            {[...workflows, ...unlisted].map(({ code, name }) => (
              <option key={code} value={code}>
                {name === code ? code : `${name} (${code})`}
              </option>
            ))}
          </select>
          <select
            aria-label={t("Status")}
            value={status}
            onChange={(event) => setView({ workflow, status: event.target.value })}
          >
            <option value="">{t("Any status")}</option>
            {STATUS_FILTERS.map(({ name, label }) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        </div>
      </header>
      <Failure error={error} onRetry={reload} />
      {!data && loading && <Loading />}
      {data && data.total > 0 && (
        <>
          <Table rows={data.list} />
          <Pager
            page={page}
            size={PAGE_SIZE}
            total={data.total}
            onPage={(to) => setView({ ...view, page: String(to) })}
          />
        </>
      )}
      {data?.total === 0 &&
        (status || workflow ? (
          <Empty icon="filter_alt" title={t("No run matches")}>
            <Button onClick={() => setView({})}>{t("Show all runs")}</Button>
          </Empty>
        ) : (
          <Empty icon="history" title={t("No runs yet")}>
            {may.includes("query") ? (
              <>
                <p>
                  {t(
                    "Publish a workflow and press Run. Each run appears here, with every step that it took.",
                  )}
                </p>
                <a className="button primary" href="/designer/">
                  {t("Go to the workflows")}
                </a>
              </>
            ) : (
              <p>{t("The runs that you start appear here, and so do those that ask you something.")}</p>
            )}
          </Empty>
        ))}
    </>
  );
}

function Table({ rows }: { rows: Execution[] }) {
  return (
    <div className="table runs">
      <table>
        <thead>
          <tr>
            <th>{t("Workflow")}</th>
            <th>{t("Status")}</th>
            <th>{t("Started by")}</th>
            <th>{t("Began")}</th>
            <th className="number">{t("Took")}</th>
            <th className="number">{t("Tokens")}</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((run) => (
            <tr key={run.id}>
              <td>
                <a href={`/runs/${run.id}`}>
                  <strong>{run.workflowName}</strong>{" "}
                  <span className="help">
                    {t("Run {id}", { id: run.id })} · v{run.workflowVersion}
                  </span>
                </a>
                {run.stop && (
                  <p className="runs-error runs-stop">
                    {run.stop.text} {run.stop.comment}
                  </p>
                )}
                {run.errorMsg && <p className="runs-error">{run.errorMsg}</p>}
              </td>
              <td>
                <StatusBadge {...run} />
              </td>
              <td>{starterOf(run)}</td>
              <td>
                <time dateTime={run.beginTime}>{formatTime(run.beginTime)}</time>
              </td>
              <td className="number">{run.durationMs !== null && formatDuration(run.durationMs)}</td>
              <td className="number">{run.totalTokens > 0 && formatCount(run.totalTokens)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

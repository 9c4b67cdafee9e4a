import { useEffect, useState } from "react";
import { useQueryString } from "../run/queryString";
import { api, hasCode } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { Pager } from "../shared/Pager";
import { formatCount, formatDuration, StatusBadge, starterOf } from "../shared/status";
import type { Execution } from "../shared/types";
import { Button, Empty, Failure, Loading } from "../shared/ui";
import { type Action, BulkDialog, type Chosen } from "./BulkDialog";
import { type Filter, Filters, queryOf } from "./Filters";
import "./runs.css";

const PAGE_SIZE = 25;
const MAX_PAGE = 1_000_000;
const REFRESH_MS = 5000;

export function Page({ workflows, may }: Component<"RunsPageProps">) {
  const [view, setView] = useQueryString<keyof Filter | "page">();
  const { page: typedPage, ...filter } = view;
  const page = Math.min(Math.max(Math.trunc(Number(typedPage)) || 1, 1), MAX_PAGE);
  const [chosen, setChosen] = useState<Chosen>([]);
  const [action, setAction] = useState<Action>();
  const { data, error, loading, reload } = useLoad(
    (signal) =>
      api.get("workflow/execution/page", { ...queryOf(filter), pageNo: page, pageSize: PAGE_SIZE }, signal),
    [view],
  );
  useEffect(() => {
    const timer = loading ? undefined : setInterval(() => document.hidden || reload(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [loading, reload]);

  function setFilter(next: Filter) {
    setView(next);
    setChosen([]);
  }

  function closeDialog(hasActed: boolean) {
    setAction(undefined);
    if (hasActed) setChosen([]);
    reload();
  }

  const mayAct = may.includes("run") || may.includes("cancel");
  // The rows of the last filter would pass for those of one that was refused.
  const found = hasCode(error, "REQUEST_INVALID") ? undefined : data;
  return (
    <>
      <header className="shell-head">
        <h1>{t("Runs")}</h1>
        <Filters workflows={workflows} filter={filter} onChange={setFilter} />
      </header>
      <Failure error={error} onRetry={reload} />
      {!data && loading && <Loading />}
      {action && <BulkDialog action={action} chosen={chosen} filter={filter} onClose={closeDialog} />}
      {found && found.total > 0 && (
        <>
          {mayAct && (
            <Toolbar may={may} total={found.total} chosen={chosen} onChoose={setChosen} onAct={setAction} />
          )}
          <Table rows={found.list} chosen={mayAct ? chosen : undefined} onChoose={setChosen} />
          <Pager
            page={page}
            size={PAGE_SIZE}
            total={found.total}
            onPage={(to) => setView({ ...view, page: String(to) })}
          />
        </>
      )}
      {found?.total === 0 &&
        (Object.values(filter).some(Boolean) ? (
          <Empty icon="filter_alt" title={t("No run matches")}>
            <Button onClick={() => setFilter({})}>{t("Show all runs")}</Button>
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

function Toolbar(props: {
  may: Component<"RunsPageProps">["may"];
  total: number;
  chosen: Chosen;
  onChoose: (chosen: Chosen) => void;
  onAct: (action: Action) => void;
}) {
  const { may, total, chosen, onChoose, onAct } = props;
  const count = chosen === "all" ? total : chosen.length;
  return (
    <div className="row">
      <span className="muted">{t("{count} selected", { count: formatCount(count) })}</span>
      {chosen !== "all" && (
        <Button className="small quiet" onClick={() => onChoose("all")}>
          {t("Select all {count} that match", { count: formatCount(total) })}
        </Button>
      )}
      {count > 0 && (
        <Button className="small quiet" onClick={() => onChoose([])}>
          {t("Select none")}
        </Button>
      )}
      <div className="row end">
        {may.includes("run") && (
          <Button className="small" icon="replay" disabled={!count} onClick={() => onAct("retry")}>
            {t("Retry…")}
          </Button>
        )}
        {may.includes("cancel") && (
          <Button className="small" icon="block" disabled={!count} onClick={() => onAct("cancel")}>
            {t("Cancel…")}
          </Button>
        )}
      </div>
    </div>
  );
}

/** Shows a page of runs, with boxes to tick if it is given `chosen`. */
function Table(props: { rows: Execution[]; chosen?: Chosen; onChoose: (chosen: Chosen) => void }) {
  const { rows, chosen, onChoose } = props;
  const shown = rows.map(({ id }) => id);
  const ticked = chosen === "all" ? shown : chosen;
  const box = (ids: number[], label: string) =>
    ticked && (
      <label className="runs-tick">
        <input
          type="checkbox"
          aria-label={label}
          checked={ids.every((id) => ticked.includes(id))}
          onChange={({ target }) =>
            onChoose([...ticked.filter((id) => !ids.includes(id)), ...(target.checked ? ids : [])])
          }
        />
      </label>
    );
  return (
    <div className="table runs">
      <table>
        <thead>
          <tr>
            <th>
              {box(shown, t("Select this page"))}
              {t("Workflow")}
            </th>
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
                {box([run.id], t("Select run {id}", { id: run.id }))}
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
                {run.queuedBehind.length > 0 && (
                  <p className="help">
                    {t("Waits behind {runs}.", { runs: run.queuedBehind.map((id) => `#${id}`).join(", ") })}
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

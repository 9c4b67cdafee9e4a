// A page of a run's steps. Each opens to its detail, and a block's to the steps inside it.
import { useState } from "react";
import { api } from "../shared/api";
import { t } from "../shared/i18n";
import { Pager } from "../shared/Pager";
import { formatDuration, lookOf } from "../shared/status";
import type { Step, StepStatus } from "../shared/types";
import { Failure, Icon, Loading } from "../shared/ui";
import { useFresh } from "./live";
import { StepDetail } from "./StepDetail";

const PAGE_SIZE = 25;
// A gate that was refused has the status SUCCESS too.
const FILTERS: Record<StepStatus, string> = {
  FAILURE: t("Failed"),
  RUNNING: t("Not finished"),
  SUCCESS: t("Finished"),
  SKIPPED: t("Skipped"),
};

interface Run {
  executionId: number;
  /** A value that changes whenever the journal does. */
  version: number;
  /** Its steps come without their values. */
  restricted: boolean;
  cancelled: boolean;
  /** The run can only wait, or has ended. */
  resting: boolean;
  /** Whether steps of this type have steps inside them. */
  opens: (nodeType: string) => boolean;
}

/** Lists a run's steps. Give it a new `key` with a new filter. `empty` is its text while there are none. */
export function Steps(props: {
  run: Run;
  filter: { place?: string; path?: string; inside?: string };
  empty: string;
}) {
  const { run, filter } = props;
  const [page, setPage] = useState(1);
  const [status, setStatus] = useState("");
  const [path, setPath] = useState("");
  const query = {
    executionId: run.executionId,
    path,
    ...filter,
    status: (status || null) as StepStatus | null,
    pageNo: page,
    pageSize: PAGE_SIZE,
  };
  const { data, error, reload } = useFresh(
    (signal) => api.get("workflow/node-trace/list", query, signal),
    [page, status, path],
    run.version,
  );
  if (!data) return error ? <Failure error={error} onRetry={reload} /> : <Loading />;

  const narrow = (set: (value: string) => void, value: string) => {
    set(value);
    setPage(1);
  };
  const narrowed = Boolean(status || path);
  const chosen = Boolean(filter.place || filter.path || path);
  const onePath = chosen && new Set(data.list.map((step) => step.path)).size === 1;
  return (
    <div className="steps">
      <Failure error={error} onRetry={reload} />
      {(narrowed || data.total > 10) && !filter.path && (
        <div className="steps-filters">
          <select
            aria-label={t("Status of steps")}
            value={status}
            onChange={(event) => narrow(setStatus, event.target.value)}
          >
            <option value="">{t("Any status")}</option>
            {Object.entries(FILTERS).map(([each, label]) => (
              <option key={each} value={each}>
                {label}
              </option>
            ))}
          </select>
          <input
            type="search"
            aria-label={t("Go to a path")}
            placeholder={t("Go to {path}", { path: data.list.at(-1)?.path ?? "…" })}
            onKeyDown={(event) => event.key === "Enter" && narrow(setPath, event.currentTarget.value.trim())}
            onChange={(event) => event.target.value || narrow(setPath, "")}
          />
        </div>
      )}
      {data.total === 0 && <p className="muted">{narrowed ? t("No step matches.") : props.empty}</p>}
      <ol aria-label={filter.inside ? t("Steps inside") : t("Steps")}>
        {data.list.map((step, index) => (
          <Row
            key={`${step.path} ${step.attempt}`}
            run={run}
            step={step}
            inside={filter.inside}
            unfolded={onePath && index === data.list.length - 1}
          />
        ))}
      </ol>
      <Pager page={page} size={PAGE_SIZE} total={data.total} onPage={setPage} />
    </div>
  );
}

function Row({ run, step, inside, unfolded }: { run: Run; step: Step; inside?: string; unfolded: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? unfolded;
  // A block that is open in a run at rest waits for one of its steps.
  const wait = step.wait ?? (run.resting && (run.cancelled ? "in_doubt" : "inside"));
  const { label, tone, icon } = lookOf({ ...step, wait });
  // An agent's calls are numbered, and say more by their tool.
  const own = (/^tool_\d+$/.test(step.nodeName) && step.toolId) || step.nodeName;
  const name = step.path.endsWith("#undo") ? t("Undo of {name}", { name: own }) : own;
  return (
    <li className="step">
      <button type="button" className="step-line" aria-expanded={open} onClick={() => setChosen(!open)}>
        <span className={`run-status ${tone}`} role="img" aria-label={label} title={label}>
          <Icon name={icon} />
        </span>
        <span className="step-name">
          <strong>{name}</strong>{" "}
          {step.path !== step.nodeId && <code>{step.path.slice(inside?.length).replace(/^\//, "")}</code>}
        </span>
        {step.attempt > 1 && <span className="badge">{t("Attempt {number}", { number: step.attempt })}</span>}
        {step.warnings.length > 0 && (
          <span
            className="run-status warning"
            role="img"
            aria-label={t("Has warnings")}
            title={t("Has warnings")}
          >
            <Icon name="warning" />
          </span>
        )}
        <span className="help">
          {step.durationMs === null || step.verdict ? label : formatDuration(step.durationMs)}
        </span>
        <Icon name={open ? "expand_less" : "expand_more"} />
      </button>
      {open && (
        <StepDetail
          step={step}
          executionId={run.restricted ? undefined : run.executionId}
          cancelled={run.cancelled}
        />
      )}
      {open && run.opens(step.nodeType) && !step.path.endsWith("#undo") && (
        <div className="step-inside">
          <h3>{t("Steps inside")}</h3>
          <Steps run={run} filter={{ inside: step.path }} empty={t("No step inside has been recorded.")} />
        </div>
      )}
    </li>
  );
}

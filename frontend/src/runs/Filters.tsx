// The list's filters, and the API's query for them.
import { inOwnZone } from "../fields/dateTimes";
import { t, timeZone } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { STATUS_FILTERS } from "../shared/status";

export type Filter = Partial<Record<"status" | "workflow" | "period" | "from" | "to", string>>;

const HOUR = 3_600_000;
const BETWEEN = "between";
const PERIODS = [
  { name: "hour", label: t("The last hour"), length: HOUR },
  { name: "day", label: t("The last 24 hours"), length: 24 * HOUR },
  { name: "week", label: t("The last 7 days"), length: 7 * 24 * HOUR },
  { name: "month", label: t("The last 30 days"), length: 30 * 24 * HOUR },
];

/** Returns the query for the runs that match now. The server says what is wrong with a time. */
export function queryOf({ status, workflow, period, from, to }: Filter) {
  const recent = PERIODS.find(({ name }) => name === period);
  const moment = (typed?: string) => typed && (inOwnZone(typed, true) ?? typed);
  return {
    ...STATUS_FILTERS.find(({ name }) => name === status)?.query,
    workflowCode: workflow,
    ...(recent
      ? { beginTimeFrom: new Date(Date.now() - recent.length).toISOString() }
      : { beginTimeFrom: moment(from), beginTimeTo: moment(to) }),
  };
}

export function Filters(props: {
  workflows: Component<"RunsPageProps">["workflows"];
  filter: Filter;
  onChange: (filter: Filter) => void;
}) {
  const { workflows, filter, onChange } = props;
  const { status = "", workflow = "", period = filter.from || filter.to ? BETWEEN : "" } = filter;
  const unlisted =
    workflow && !workflows.some(({ code }) => code === workflow) ? [{ code: workflow, name: workflow }] : [];
  const time = (key: "from" | "to", label: string) => (
    <label className="choice">
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T00:00"
        value={filter[key] ?? ""}
        onChange={(event) => onChange({ ...filter, period, [key]: event.target.value })}
      />
    </label>
  );
  return (
    <>
      <div className="runs-filters">
        <select
          aria-label={t("Workflow")}
          value={workflow}
          onChange={(event) => onChange({ ...filter, workflow: event.target.value })}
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
          onChange={(event) => onChange({ ...filter, status: event.target.value })}
        >
          <option value="">{t("Any status")}</option>
          {STATUS_FILTERS.map(({ name, label }) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </select>
        <select
          aria-label={t("Began")}
          value={period}
          onChange={(event) => onChange({ status, workflow, period: event.target.value })}
        >
          <option value="">{t("Any time")}</option>
          {PERIODS.map(({ name, label }) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
          <option value={BETWEEN}>{t("Between two times")}</option>
        </select>
      </div>
      {period === BETWEEN && (
        <div className="row runs-period">
          {time("from", t("From this time"))}
          {time("to", t("Before this time"))}
          <span className="help">{timeZone.replaceAll("_", " ")}</span>
        </div>
      )}
    </>
  );
}

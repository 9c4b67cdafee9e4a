import { useEffect, useState } from "react";
import { VersionBadge } from "../shared/definitions";
import { FileButton } from "../shared/FileButton";
import { useAction } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import type { Version } from "../shared/types";
import { Button, Empty, Failure, Icon } from "../shared/ui";
import { RunDialog } from "../trial/RunDialog";
import { type Clash, ClashDialog, importFile, NewDialog } from "./creating";
import "./workflows.css";

interface Row {
  newest: Version;
  effective: Version | null;
  /** The title of the trigger of the version that runs, or else of the newest. */
  trigger: string | null;
}

interface Props {
  rows: Row[];
  search: string;
  page: number;
  pages: number;
  may: string[];
}

export function Page({ rows, search, page, pages, may }: Props) {
  const [naming, setNaming] = useState(false);
  const [clash, setClash] = useState<Clash>();
  const [running, setRunning] = useState<Version>();
  const importing = useAction();
  useEffect(() => {
    document.title = `${t("Workflows")} | Agent Platform`;
  }, []);
  const pageLink = (number: number, label: string) => (
    <a className="button small" href={`?${new URLSearchParams({ q: search, page: String(number) })}`}>
      {label}
    </a>
  );
  return (
    <>
      <header className="shell-head">
        <h1>{t("Workflows")}</h1>
        <div className="row">
          {may.includes("plan") && (
            <a className="button" href="/chat/">
              <Icon name="auto_awesome" />
              {t("Describe one")}
            </a>
          )}
          {may.includes("create") && (
            <>
              <FileButton onFile={(file) => importing.run(async () => setClash(await importFile(file)))}>
                {t("Import")}
              </FileButton>
              <Button className="primary" icon="add" onClick={() => setNaming(true)}>
                {t("New workflow")}
              </Button>
            </>
          )}
        </div>
      </header>
      <Failure error={importing.error} onDismiss={importing.dismiss} />
      {(rows.length > 0 || search) && (
        <search>
          <form className="row workflows-search">
            <input
              type="search"
              name="q"
              defaultValue={search}
              aria-label={t("Name or code")}
              placeholder={t("Name or code")}
            />
            <Button type="submit" icon="search" label={t("Search")} />
          </form>
        </search>
      )}
      {rows.length ? (
        <div className="table workflows">
          <table>
            <thead>
              <tr>
                <th>{t("Workflow")}</th>
                <th>{t("Versions")}</th>
                <th>{t("Trigger")}</th>
                <th>{t("Updated")}</th>
                <th aria-label={t("Actions")} />
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <Line key={row.newest.code} {...row} onRun={may.includes("run") ? setRunning : undefined} />
              ))}
            </tbody>
          </table>
        </div>
      ) : search ? (
        <Empty icon="search_off" title={t("No workflow has that in its name or code")}>
          <a href="/designer/">{t("All workflows")}</a>
        </Empty>
      ) : (
        <Empty icon="account_tree" title={t("No workflows yet")}>
          <p>
            {may.includes("create")
              ? t("Draw one with New workflow, import a file, or describe the job to the assistant.")
              : t("They appear here once a member who may create workflows has made one.")}
          </p>
        </Empty>
      )}
      {pages > 1 && (
        <nav className="pagination" aria-label={t("Pages")}>
          <span>{t("Page {page} of {pages}", { page, pages })}</span>
          {page > 1 && pageLink(page - 1, t("Previous"))}
          {page < pages && pageLink(page + 1, t("Next"))}
        </nav>
      )}
      {naming && <NewDialog onClose={() => setNaming(false)} />}
      {clash && <ClashDialog {...clash} onClose={() => setClash(undefined)} />}
      {running && <RunDialog definition={running} onClose={() => setRunning(undefined)} />}
    </>
  );
}

function Line({ newest, effective, trigger, onRun }: Row & { onRun?: (version: Version) => void }) {
  const { triggerKey, triggerNextFireAt } = effective ?? newest;
  return (
    <tr>
      <td>
        <a className="workflows-name" href={`/designer/${newest.id}`}>
          {newest.name}
        </a>
        <code className="muted">{newest.code}</code>
        <p className="help">{newest.description}</p>
      </td>
      <td>
        <div className="row">
          {[effective?.id !== newest.id && effective, newest].map(
            (each) =>
              each && (
                <a key={each.id} href={`/designer/${each.id}`}>
                  <VersionBadge {...each} />
                </a>
              ),
          )}
        </div>
      </td>
      <td>
        {trigger ?? <span className="muted">{t("By hand")}</span>}
        <p className="help">
          {triggerNextFireAt ? t("Next start: {time}", { time: formatTime(triggerNextFireAt) }) : triggerKey}
        </p>
      </td>
      <td className="muted">
        <time dateTime={newest.updateTime}>{formatTime(newest.updateTime)}</time>
      </td>
      <td className="number">
        {effective && onRun && (
          <Button className="small" icon="play_arrow" onClick={() => onRun(effective)}>
            {t("Run")}
          </Button>
        )}
      </td>
    </tr>
  );
}

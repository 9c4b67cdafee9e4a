import { useEffect, useState } from "react";
import { VersionBadge } from "../shared/definitions";
import { FileButton } from "../shared/FileButton";
import { useAction } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import type { Version } from "../shared/types";
import { Button, Empty, Failure, Icon } from "../shared/ui";
import { RunDialog } from "../trial/RunDialog";
import { type Clash, ClashDialog, importFile, NewDialog } from "./creating";
import { NoMatch, PageLinks, SearchBox, SortedBy } from "./listing";
import "./workflows.css";

type Row = Component<"WorkflowRow">;

export function Page({ rows, may, ...listing }: Component<"WorkflowsPageProps">) {
  const { search, sort } = listing;
  const [naming, setNaming] = useState(false);
  const [clash, setClash] = useState<Clash>();
  const [running, setRunning] = useState<Version>();
  const importing = useAction();
  useEffect(() => {
    document.title = `${t("Workflows")} | Agent Platform`;
  }, []);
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
      {(rows.length > 0 || search) && <SearchBox {...listing} />}
      {rows.length ? (
        <div className="table workflows">
          <table>
            <thead>
              <tr>
                <SortedBy first="name" sort={sort}>
                  {t("Workflow")}
                </SortedBy>
                <th>{t("Versions")}</th>
                <th>{t("Trigger")}</th>
                <SortedBy first="-updated" sort={sort}>
                  {t("Updated")}
                </SortedBy>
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
        <NoMatch />
      ) : (
        <Empty icon="account_tree" title={t("No workflows yet")}>
          <p>
            {may.includes("create")
              ? t("Draw one with New workflow, import a file, or describe the job to the assistant.")
              : t("They appear here once a member who may create workflows has made one.")}
          </p>
        </Empty>
      )}
      <PageLinks {...listing} />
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

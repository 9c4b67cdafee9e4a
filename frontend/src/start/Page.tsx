import { useEffect, useState } from "react";
import { t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { Button, Empty } from "../shared/ui";
import { RunDialog, type Runnable } from "../trial/RunDialog";
import { NoMatch, PageLinks, SearchBox } from "../workflows/listing";
import "./start.css";

export function Page({ rows, ...listing }: Component<"StartPageProps">) {
  const [running, setRunning] = useState<Runnable>();
  useEffect(() => {
    document.title = `${t("Start a workflow")} | Agent Platform`;
  }, []);
  return (
    <>
      <header className="shell-head">
        <h1>{t("Start a workflow")}</h1>
      </header>
      {(rows.length > 0 || listing.search) && <SearchBox {...listing} />}
      {rows.length ? (
        <ul className="start-list">
          {rows.map((row) => (
            <li className="card" key={row.code} aria-label={row.name}>
              <div>
                <strong>{row.name}</strong> <code className="muted">{row.code}</code>
                <p className="help">{row.description}</p>
              </div>
              <Button className="small" icon="play_arrow" onClick={() => setRunning(row)}>
                {t("Run")}
              </Button>
            </li>
          ))}
        </ul>
      ) : listing.search ? (
        <NoMatch />
      ) : (
        <Empty icon="account_tree" title={t("No workflows yet")}>
          <p>{t("They appear here once they are published.")}</p>
        </Empty>
      )}
      <PageLinks {...listing} />
      {running && <RunDialog definition={running} onClose={() => setRunning(undefined)} />}
    </>
  );
}

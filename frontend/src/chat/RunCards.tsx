import { useEffect, useState } from "react";
import { StopText } from "../run/Ending";
import { useProgress } from "../run/live";
import { isInDoubt, stream } from "../shared/api";
import { useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Json } from "../shared/json";
import { ManifestCard } from "../shared/ManifestCard";
import { refreshNavigation } from "../shared/navigation";
import { formatCount, StatusBadge } from "../shared/status";
import type { ChatRun, Gate } from "../shared/types";
import { Button, Failure, Icon } from "../shared/ui";
import { exchange, refresh } from "./store";
import { setTabEntry, useTabEntry } from "./tabStorage";
import { Values } from "./Values";

/** Shows who stopped the run and why, and the changes that it has left in place. */
export function RunEnding({ run: { stop, remains } }: { run: ChatRun }) {
  return (
    <>
      {stop && <StopText {...stop} />}
      {remains && (
        <section className="message warning" aria-label={t("Still in place")}>
          <strong>{remains.headline}</strong>
          <ul>
            {remains.nodes.map(({ path, text }) => (
              <li key={path}>{text}</li>
            ))}
            {remains.unlisted > 0 && (
              <li>{t("And {count} more.", { count: formatCount(remains.unlisted) })}</li>
            )}
          </ul>
        </section>
      )}
    </>
  );
}

export function RunCard({ run }: { run: ChatRun }) {
  return (
    <section className="row" aria-label={t("Run {id}", { id: run.id })}>
      {run.forms.map(({ name, url }) => (
        <a key={url} className="button primary small" href={url}>
          <Icon name="table_rows" />
          {t("Open {name}", { name })}
        </a>
      ))}
      <a className="button small" href={`/runs/${run.id}`}>
        {t("Run {id}", { id: run.id })}
        {run.ended ? <StatusBadge {...run} /> : <LiveStatus run={run} />}
      </a>
    </section>
  );
}

/** Shows a run's live status, and reloads the cards when it ends or one of its questions opens or closes. */
function LiveStatus({ run }: { run: ChatRun }) {
  const { progress, lost } = useProgress(run.id);
  const news = progress && [progress.execution.status, ...progress.waits.map(({ id }) => id)].join();
  useEffect(() => {
    if (news || lost) refresh();
  }, [news, lost]);
  return <StatusBadge {...(progress?.execution ?? run)} />;
}

export function GateCard({ gate, conversationId }: { gate: Gate; conversationId: number }) {
  const entry = `comment.${gate.id}`;
  const comment = useTabEntry<string>(entry) ?? "";
  const [answered, setAnswered] = useState(false);
  const { run, busy, error } = useAction();
  const name = gate.nodeName || gate.nodeId;
  const open = gate.state === "OPEN";
  const values = Object.entries({ ...gate.editable, ...gate.editableShown }).map(
    ([path, value]): [string, Json] => [path.replace(/^\$\./, ""), value],
  );
  const [tone, state] = {
    OPEN: ["warning", t("Waiting")],
    APPROVED: ["success", t("Approved")],
    REJECTED: ["error", t("Rejected")],
    CLOSED: ["", t("Closed without a decision")],
  }[gate.state];

  // The inbox's count in the navigation includes this question while it is open.
  useEffect(() => {
    if (!gate.canAnswer) return;
    const recount = () => void refreshNavigation().catch(() => {});
    recount();
    return recount;
  }, [gate.canAnswer]);

  const answer = (approved: boolean) =>
    run(async () => {
      const body = { executionId: gate.executionId, waitId: gate.id, approved, comment, conversationId };
      await exchange(stream("assistant/resume-workflow-stream", body)).finally(refresh);
      setAnswered(true);
      setTabEntry(entry);
    });

  return (
    <section className="card chat-card" aria-label={t("Confirmation: {name}", { name })}>
      <header>
        <h2>{name}</h2>
        <span className="muted end">{gate.answeredBy}</span>
        <span className={`badge ${tone}`}>{state}</span>
      </header>
      <div className="stack">
        <p className="prose">{gate.message}</p>
        {gate.comment && <p className="prose muted">{gate.comment}</p>}
        {open && values.length > 0 && <Values named={values} />}
        {open && gate.manifest && <ManifestCard manifest={gate.manifest} />}
        {gate.canAnswer && (
          <input
            aria-label={t("Comment")}
            placeholder={t("Add a comment, if you like")}
            value={comment}
            onChange={(event) => setTabEntry(entry, event.target.value)}
          />
        )}
        {/* An answer whose reply was lost may have counted, and the badge then says so. */}
        {(open || !isInDoubt(error)) && <Failure error={error} />}
      </div>
      {gate.canAnswer && (
        <footer>
          <Button className="primary" icon="check" disabled={busy || answered} onClick={() => answer(true)}>
            {t("Approve")}
          </Button>
          <Button className="danger" disabled={busy || answered} onClick={() => answer(false)}>
            {t("Reject")}
          </Button>
          {values.length > 0 && (
            <a className="end" href={`/inbox/wait/${gate.id}/`}>
              {t("Change the values in the inbox")}
            </a>
          )}
        </footer>
      )}
      {open && !gate.canAnswer && (
        <footer>
          <span className="help">{t("Those who are asked will find it in their inbox.")}</span>
          <a className="end" href="/inbox/">
            {t("Open my inbox")}
          </a>
        </footer>
      )}
    </section>
  );
}

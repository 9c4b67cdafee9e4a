import { useState } from "react";
import { readGraph } from "../canvas/graph";
import { reveal, useDesigner } from "../designer/store";
import { t } from "../shared/i18n";
import { formatCount, StatusBadge } from "../shared/status";
import type { TrialChange, TrialEnd } from "../shared/types";
import { Button, Icon } from "../shared/ui";
import { revealed, Value } from "../shared/Value";
import { Answering } from "./Answering";
import { Fold } from "./Fold";

export function Outcome({ ending }: { ending: TrialEnd }) {
  const { errorMsg, failedAtNode, waits = [], unused = [], totalTokens } = ending;
  const failed = useDesigner((state) => readGraph(state.dsl, state.contract).nodes.get(failedAtNode ?? ""));
  return (
    <>
      <p className="row">
        <StatusBadge {...ending} />
        <span className="help">{t("Nothing was changed.")}</span>
        {totalTokens > 0 && (
          <span className="help end">{t("{count} tokens", { count: formatCount(totalTokens) })}</span>
        )}
      </p>
      {errorMsg && (
        <div className="message error failure">
          <span>{revealed(errorMsg)}</span>
          {failed && (
            <Button className="small" onClick={() => reveal({ nodeId: failed.id })}>
              {t("Open the node")}
            </Button>
          )}
        </div>
      )}
      {waits[0] && <Answering key={waits[0].path} wait={waits[0]} more={waits.length - 1} />}
      {!waits.length && unused.length > 0 && (
        <p className="message warning">{t("No step used these: {keys}", { keys: unused.join(", ") })}</p>
      )}
    </>
  );
}

export function Results({ ending: { changes, changeCount, state, type } }: { ending: TrialEnd }) {
  return (
    <>
      <Fold title={t("Simulated writes")} count={changeCount} open={changeCount > 0}>
        {!changeCount && <p className="help">{t("It came to no write.")}</p>}
        {changes.map((change) => (
          <Write key={change.path} {...change} />
        ))}
        {changeCount > changes.length && (
          <p className="help">{t("Only the first {count} are listed.", { count: changes.length })}</p>
        )}
      </Fold>
      {state && (
        <Fold title={type === "DONE" ? t("Result") : t("Variables so far")} open>
          <Value value={state} />
        </Fold>
      )}
    </>
  );
}

function Write({ nodeName, summary, detail, dryRun, undone }: TrialChange) {
  const [open, setOpen] = useState(false);
  const [tone, verdict] = {
    PASSED: ["success", t("Would pass")],
    REJECTED: ["error", t("Would be refused")],
    NOT_PROBED: ["warning", t("Not probed")],
  }[dryRun.outcome];
  return (
    <details className="trial-write" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron_right" />
        <strong>{summary}</strong>
        {undone && <span className="badge">{t("Undone")}</span>}
        <span className={`badge ${tone}`}>{verdict}</span>
      </summary>
      <p className="help">{[nodeName, dryRun.reason].filter(Boolean).join(" · ")}</p>
      {open && <Value value={detail} />}
    </details>
  );
}

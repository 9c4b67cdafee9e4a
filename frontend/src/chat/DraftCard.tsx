import { useMemo, useRef, useState } from "react";
import { Canvas } from "../canvas/Canvas";
import { worded } from "../canvas/findings";
import { InputForm, requireReadable } from "../fields/InputForm";
import { useProgress } from "../run/live";
import { marksOf } from "../run/places";
import { api, hasCode, stream } from "../shared/api";
import { VersionBadge } from "../shared/definitions";
import { keyOf, toneOf } from "../shared/findings";
import { useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { JsonObject } from "../shared/json";
import { ManifestCard } from "../shared/ManifestCard";
import type { Contract, Draft, Dsl } from "../shared/types";
import { Button, Failure, Icon, WithCode } from "../shared/ui";
import { exchange, refresh } from "./store";
import { Trigger } from "./Trigger";
import { setTabEntry, useTabEntry } from "./tabStorage";

interface Props {
  draft: Draft;
  conversationId: number;
  contract: Contract;
}

const NO_INPUT: JsonObject = {};

export function DraftCard({ draft, conversationId, contract }: Props) {
  const { defId, code, dsl, manifest, executionId } = draft;
  const { planHash } = manifest;
  const [firstHash] = useState(planHash);
  const entry = `input.${defId}`;
  const input = useTabEntry<JsonObject>(entry) ?? NO_INPUT;
  const form = useRef<HTMLDivElement>(null);
  const [accepted, setAccepted] = useState(false);
  const { run, busy, error } = useAction();
  // One with a trigger is only published, and then starts by itself.
  const runs = !draft.triggerType;
  const settled = accepted || executionId !== null || (!runs && draft.status === "PUBLISHED");
  const changed = planHash !== firstHash;
  const findings = [...draft.errors, ...draft.warnings].map((each) => worded(each, dsl, contract));

  const confirm = () =>
    run(async () => {
      requireReadable(form.current);
      try {
        if (runs)
          await exchange(stream("assistant/run-workflow-stream", { defId, planHash, input, conversationId }));
        else await api.post("planner/publish-workflow", undefined, { code, planHash: planHash ?? "" });
        setAccepted(true);
        setTabEntry(entry);
      } finally {
        // After a refusal too: the card then shows the plan as it is now.
        refresh();
      }
    });

  return (
    <section className="card chat-card" aria-label={t("Draft: {name}", { name: draft.name })}>
      <header>
        <h2>{draft.name}</h2>
        <VersionBadge {...draft} />
      </header>
      <div style={{ height: graphHeight(dsl) }}>
        {executionId === null ? (
          <Canvas dsl={dsl} contract={contract} compact />
        ) : (
          <LiveGraph {...{ dsl, contract, executionId }} />
        )}
      </div>
      {executionId === null && (
        <div className="stack">
          {!runs && <Trigger {...{ dsl, contract }} />}
          <ManifestCard key={planHash} manifest={manifest} />
          {findings.map((each) => (
            <details key={keyOf(each)} className={`message chat-finding ${toneOf(each)}`}>
              <summary>
                <WithCode text={each.message} />
              </summary>
              <WithCode text={each.fix} />
            </details>
          ))}
          {runs && Array.isArray(dsl.variables) && dsl.variables.length > 0 && (
            <section className="stack" aria-label={t("Input")}>
              <h3>{t("Input")}</h3>
              <InputForm
                ref={form}
                variables={dsl.variables}
                value={input}
                onChange={(value) => setTabEntry(entry, value)}
              />
            </section>
          )}
          {changed && !settled && (
            <p className="message warning" role="alert">
              {t("The plan has changed since it was first shown. Read it again before you confirm.")}
            </p>
          )}
          {!settled && !(changed && hasCode(error, "PLAN_CHANGED")) && <Failure error={error} />}
        </div>
      )}
      <footer>
        {!settled ? (
          <Button
            className="primary"
            icon={runs ? "play_arrow" : "publish"}
            disabled={busy || !draft.passed}
            onClick={confirm}
          >
            {runs ? t("Confirm and run") : t("Confirm and publish")}
          </Button>
        ) : (
          <span className="chat-notice">
            <Icon name="check_circle" />
            {executionId ? t("Confirmed, as run {id}.", { id: executionId }) : t("Confirmed.")}
          </span>
        )}

        <a className="button end" href={`/designer/${defId}`}>
          {t("Open in designer")}
        </a>
      </footer>
    </section>
  );
}

/** Returns the height of a draft's picture. A graph runs downwards, so a longer one needs more room. */
function graphHeight({ nodes }: Dsl): number {
  return Math.min(130 + 100 * (Array.isArray(nodes) ? nodes.length : 1), 540);
}

function LiveGraph({ dsl, contract, executionId }: { dsl: Dsl; contract: Contract; executionId: number }) {
  const { progress } = useProgress(executionId);
  const marks = useMemo(() => (progress ? marksOf(progress, "") : {}), [progress]);
  return <Canvas dsl={dsl} contract={contract} marks={marks} compact />;
}

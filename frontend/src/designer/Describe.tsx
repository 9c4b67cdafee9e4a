import { useId, useRef, useState } from "react";
import { ApiError, hasCode, stream } from "../shared/api";
import { Rounds } from "../shared/findings";
import { useAction, useAskBeforeLeaving } from "../shared/hooks";
import { t } from "../shared/i18n";
import { ManifestCard } from "../shared/ManifestCard";
import type { Component } from "../shared/openapi";
import type { Dsl, Round } from "../shared/types";
import { Button, Failure } from "../shared/ui";
import { Diff } from "./Diff";
import { save } from "./saving";
import { useDesigner } from "./store";

type Draft = Component<"PlanDoneEvent">;

export function Describe() {
  const field = useId();
  const [question, setQuestion] = useState("");
  const [rounds, setRounds] = useState<Round[]>([]);
  const [planned, setPlanned] = useState<{ draft: Draft; base: Dsl }>();
  const planning = useAction();
  const control = useRef<AbortController>(null);
  useAskBeforeLeaving(question.trim() !== "" && !planned);

  async function plan() {
    control.current = new AbortController();
    setRounds([]);
    setPlanned(undefined);
    if (!(await save())) return;
    const { id, dsl } = useDesigner.getState().definition;
    const body = { question, baseDefId: id };
    try {
      for await (const event of stream("planner/plan-workflow-stream", body, control.current.signal)) {
        if (event.type === "ERROR") throw new ApiError(event.errorMsg, 200, event.error);
        if (event.type === "DONE") return setPlanned({ draft: event, base: dsl });
        setRounds((earlier) => [...earlier, event]);
      }
    } catch (error) {
      if (!hasCode(error, "OFFLINE", "TIMEOUT")) throw error;
    }
    throw new Error(t("The answer broke off. If a draft was made, it is under Versions."));
  }

  return (
    <div className="designer-sheet">
      <header>
        <h2>
          <label htmlFor={field}>{t("Describe a change")}</label>
        </h2>
        <p className="help">{t("Your edits are saved, and a model writes the change into a new draft.")}</p>
      </header>
      <textarea
        id={field}
        rows={4}
        value={question}
        placeholder={t("For example: ask a manager first when the amount is over 500")}
        onChange={(event) => setQuestion(event.target.value)}
      />
      <div className="row">
        <Button
          className={planned ? "" : "primary"}
          icon="auto_awesome"
          disabled={planning.busy || !question.trim()}
          onClick={() => planning.run(plan)}
        >
          {planning.busy ? t("Planning…") : t("Plan the change")}
        </Button>
        {planning.busy && <Button onClick={() => control.current?.abort()}>{t("Stop")}</Button>}
      </div>
      <div aria-live="polite" hidden={!rounds.length}>
        <Rounds rounds={rounds} />
      </div>
      {hasCode(planning.error, "MODEL_NOT_CONFIGURED") ? (
        <p className="message warning" role="alert">
          {planning.error.message} <a href="/admin/llm/languagemodel/add/">{t("Add a model")}</a>
        </p>
      ) : (
        <Failure error={planning.error} onDismiss={planning.dismiss} />
      )}
      {planned && <Planned {...planned} />}
    </div>
  );
}

function Planned({ draft: { defId, version, summary, dsl, manifest }, base }: { draft: Draft; base: Dsl }) {
  return (
    <>
      <p className="prose">{summary}</p>
      <Diff
        before={{ label: t("This version"), dsl: base }}
        after={{ label: t("Version {version}", { version }), dsl }}
      />
      <a className="button primary" href={`/designer/${defId}`}>
        {t("Open the new draft")}
      </a>
      <ManifestCard manifest={manifest} />
    </>
  );
}

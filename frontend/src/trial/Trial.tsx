import { FindingList } from "../designer/Findings";
import { reveal, useDesigner } from "../designer/store";
import { Refusal } from "../designer/UnappliedTexts";
import { hasCode } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import { Button, Failure, Loading } from "../shared/ui";
import { Fold } from "./Fold";
import { Mocks } from "./Mocks";
import { Outcome, Results } from "./Outcome";
import { loadPayloadForm } from "./payload";
import { RunInput } from "./RunInput";
import { Steps } from "./Steps";
import { clear, INPUT_FORM, inputForm, start, useTrial } from "./store";
import "./trial.css";

export function Trial() {
  const dsl = useDesigner((state) => state.dsl);
  const { of, steps, ending, error, control } = useTrial();
  const verdict = useDesigner((state) => state.verdict);
  const obstacles = hasCode(error, "WORKFLOW_DSL_INVALID") && verdict?.of === of ? verdict?.errors : [];
  return (
    <div className="trial">
      <header className="row">
        <h2>{t("Trial")}</h2>
        <span className="end" />
        {of && !control && (
          <Button className="small quiet" onClick={clear}>
            {t("Clear")}
          </Button>
        )}
        <Button
          className={`small ${ending?.waits ? "" : "primary"}`}
          icon="play_arrow"
          onClick={control ? undefined : start}
          aria-disabled={Boolean(control)}
        >
          {t("Start trial")}
        </Button>
      </header>
      <div className="stack trial-news" aria-live="polite">
        {!of && (
          <p className="help">
            {t(
              "A trial runs the canvas as it is and changes nothing. Reads and model calls are real; writes are simulated.",
            )}
          </p>
        )}
        {obstacles?.length ? (
          <>
            <p className="message error" role="alert">
              {t("It cannot be tried yet. Choose an error to go to its place.")}
            </p>
            <FindingList findings={obstacles} onChoose={reveal} />
          </>
        ) : (
          <Refusal error={error} />
        )}
        {control && (
          <div className="message info failure">
            <span>{t("Trying…")}</span>
            <Button className="small" icon="stop" onClick={() => control.abort()}>
              {t("Stop")}
            </Button>
          </div>
        )}
        {of && !control && !ending && !error && <p className="message">{t("You stopped the trial.")}</p>}
        {ending && <Outcome ending={ending} />}
        {of && of !== dsl && <p className="help">{t("The workflow has been edited since this trial.")}</p>}
      </div>
      <Fold title={t("Input")} open={!of || Boolean(error && !steps.length)}>
        <Input />
      </Fold>
      {steps.length > 0 && <Steps steps={steps} />}
      {ending && <Results ending={ending} />}
      <Mocks />
    </div>
  );
}

function Input() {
  const code = useDesigner((state) => state.definition.code);
  const { trigger, variables } = useDesigner((state) => state.dsl);
  const entered = useTrial();
  const payload = useLoad((signal) => loadPayloadForm(code, trigger, signal), [trigger]);
  if (payload.error) return <Failure error={payload.error} onRetry={payload.reload} />;
  if (trigger && payload.data === undefined) return <Loading />;
  return (
    <RunInput
      ref={inputForm}
      name={INPUT_FORM}
      questions={{ variables, payload: payload.data ?? null }}
      entered={entered}
      onChange={(change) => useTrial.setState(change)}
    />
  );
}

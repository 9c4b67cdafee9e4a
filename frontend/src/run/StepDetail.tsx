import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import { isObject, stringify } from "../shared/json";
import { formatCount, formatDuration } from "../shared/status";
import type { Decision, Step } from "../shared/types";
import { Failure, Loading } from "../shared/ui";
import { revealed, Titled } from "../shared/Value";
import "./steps.css";

/** Shows one attempt at one step. Given the run's id, it fetches an input that the trace has truncated. */
export function StepDetail(props: { step: Step; executionId?: number; cancelled?: boolean }) {
  const { step, executionId, cancelled = false } = props;
  const { answer, output } = step;
  const decisions = [...(answer?.decisions ?? [])];
  // An approval's own verdict is shown only where no approver gave it, as after a timeout.
  const repeated = decisions.length > 0 && decisions.at(-1)?.approved === answer?.approved;
  if (answer && verdictOf(answer, step, cancelled) && !repeated) decisions.push(answer);
  const recorded = step.input !== null && !(isObject(step.input) && step.input.$cut === true);
  return (
    <div className="stack step-detail">
      {step.errorMsg && (
        <p className={`message step-text ${step.status === "FAILURE" ? "error" : "warning"}`}>
          {revealed(step.errorMsg)}
        </p>
      )}
      {[...new Set(step.warnings)].map((warning) => (
        <p key={warning} className="message warning step-text">
          {revealed(warning)}
        </p>
      ))}
      <Facts step={step} />
      {decisions.map((decision) => (
        <Answer
          key={`${decision.by} ${decision.at}`}
          decision={decision}
          verdict={verdictOf(decision, step, cancelled)}
        />
      ))}
      {executionId && !recorded ? (
        <WholeInput executionId={executionId} id={step.id} />
      ) : (
        step.input !== null && <Titled title={t("Input")} value={step.input} />
      )}
      {output && Object.keys(output).length > 0 && <Titled title={t("Output")} value={output} />}
      {step.logs.length > 0 && (
        <section className="stack tight" aria-label={t("Logs")}>
          <div className="value-title">
            <h3>{t("Logs")}</h3>
          </div>
          <pre className="value">{revealed(step.logs.join("\n"))}</pre>
        </section>
      )}
    </div>
  );
}

function Facts({ step }: { step: Step }) {
  const tokens = t("{total} ({prompt} in, {completion} out)", {
    total: formatCount(step.totalTokens),
    prompt: formatCount(step.promptTokens),
    completion: formatCount(step.completionTokens),
  });
  const facts = [
    [t("Tool"), step.toolId],
    [t("Route taken"), step.route],
    [t("Began"), formatTime(step.beginTime)],
    [t("Took"), step.durationMs !== null && formatDuration(step.durationMs)],
    [step.tokenSource === "ESTIMATED" ? t("Tokens, estimated") : t("Tokens"), step.totalTokens && tokens],
  ] as const;
  return (
    <dl className="facts">
      {facts.flatMap(([name, value]) =>
        value ? [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>] : [],
      )}
    </dl>
  );
}

type Verdict = [label: string, tone: string];

function verdictOf(decision: Decision, step: Step, cancelled: boolean): Verdict | undefined {
  const { outcome, approved, timeout, sentAgain } = decision;
  // A timer ends by timing out, which is not worth a badge.
  if (timeout) return step.verdict ? [t("Timed out"), "warning"] : undefined;
  if (outcome === "happened") return [t("It happened"), "success"];
  if (outcome === "repeat") return sentAgain ? [t("Sent again"), "info"] : [t("Not sent again"), ""];
  if (outcome === "failed") return cancelled ? [t("It did not happen"), ""] : [t("Left to fail"), "error"];
  if (approved !== undefined) return approved ? [t("Approved"), "success"] : [t("Rejected"), "error"];
}

function Answer({ decision, verdict }: { decision: Decision; verdict?: Verdict }) {
  const [label, tone] = verdict ?? [];
  const when = [decision.step, decision.at && formatTime(decision.at)].filter(Boolean).join(" · ");
  return (
    <section className="stack tight step-answer" aria-label={t("Answer")}>
      <p className="row">
        <span className={`badge ${tone}`}>{label}</span> <strong>{decision.by}</strong>{" "}
        <span className="help">{when}</span>
      </p>
      {decision.comment && <p className="prose">{revealed(decision.comment)}</p>}
      {decision.edits?.map(({ path, before, after }) => (
        <p key={path}>
          <code className="muted">{path}</code> <del className="muted">{revealed(stringify(before))}</del> →{" "}
          <strong>{revealed(stringify(after))}</strong>
        </p>
      ))}
    </section>
  );
}

function WholeInput(query: { executionId: number; id: number }) {
  const { data, error, reload } = useLoad(
    (signal) => api.get("workflow/node-trace/input", query, signal),
    [query.id],
  );
  if (error) return <Failure error={error} onRetry={reload} />;
  if (!data) return <Loading />;
  return (
    <>
      {data.input !== null && <Titled title={t("Input")} value={data.input} />}
      {data.cut && (
        <p className="help">
          {t("Only the start of this input was kept, and the rest could not be rebuilt.")}
        </p>
      )}
      {Object.keys(data.reads).length > 0 && <Titled title={t("Values that it read")} value={data.reads} />}
    </>
  );
}

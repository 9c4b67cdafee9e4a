// Shows why a run ended early, and the changes that it has left behind.
import { formatTime, t } from "../shared/i18n";
import { formatCount } from "../shared/status";
import type { Execution, Progress, Step, StopReason, Verb } from "../shared/types";
import { Button, Icon } from "../shared/ui";
import { revealed } from "../shared/Value";
import { Retry } from "./Actions";

type Props = { progress: Progress; onShow: (path: string) => void };

const ICONS = { rejected: "thumb_down", timeout: "timer_off", cancelled: "block" };

export function StopText({ text, comment, at }: Pick<StopReason, "text" | "comment" | "at">) {
  return (
    <p>
      <strong>{text}</strong> <span className="prose">{comment}</span>{" "}
      <span className="help">{formatTime(at)}</span>
    </p>
  );
}

/** Shows who cancelled the run or refused at its gates, and why. */
export function Stops({ progress: { execution, refusals, refusalCount }, onShow }: Props) {
  const stops = execution.stop?.kind === "cancelled" ? [execution.stop] : [];
  stops.push(...refusals.toReversed());
  if (stops.length === 0) return null;
  return (
    <ul className="run-note run-waits" aria-label={t("Who stopped it")}>
      {stops.map(({ kind, path, ...stop }) => (
        <li key={`${path} ${stop.at}`}>
          <Icon name={ICONS[kind]} />
          <StopText {...stop} />
          {path && (
            <Button className="small" onClick={() => onShow(path)}>
              {t("Show the step")}
            </Button>
          )}
        </li>
      ))}
      {refusalCount > refusals.length && (
        <li>{t("And {count} more.", { count: formatCount(refusalCount - refusals.length) })}</li>
      )}
    </ul>
  );
}

export function Cause({ progress, may, onShow }: Props & { may: Verb[] }) {
  const { execution, cause } = progress;
  const { status, errorMsg } = execution;
  if (!errorMsg) return null;
  // A run whose definition is disabled has a reason to give, and has not failed.
  if (!execution.endTime) return <p className="run-note warning">{errorMsg}</p>;
  return (
    <section className="run-note error run-cause" role="alert" aria-label={t("Why it failed")}>
      <Icon name="error" />
      <div>
        <h2>{cause && cause.nodeType !== "fail" ? titleOf(execution, cause) : t("The run failed")}</h2>
        <p>{revealed(errorMsg)}</p>
      </div>
      <div className="row">
        {cause && (
          <Button className="small" onClick={() => onShow(cause.path)}>
            {t("Show the step")}
          </Button>
        )}
        {may.includes("run") && !execution.restricted && status.endsWith("FAILED") && (
          <Retry progress={progress} />
        )}
      </div>
    </section>
  );
}

function titleOf({ status, partlyUndone }: Execution, { nodeName: name, path }: Step): string {
  if (path.endsWith("#undo")) return t("The undo of “{name}” failed", { name });
  if (status === "CANCELLED") return t("The step “{name}” failed", { name });
  if (status !== "COMPENSATED") return t("The run failed at “{name}”", { name });
  return partlyUndone
    ? t("The run failed at “{name}”, and was undone only in part", { name })
    : t("The run failed at “{name}”, and was undone", { name });
}

/** Lists the changes that are still in place after a run has ended without success. */
export function LeftInPlace({ progress: { remains }, onShow }: Props) {
  if (!remains) return null;
  return (
    <section className="run-note warning run-remains" aria-label={t("Still in place")}>
      <Icon name="warning" />
      <div>
        <h2>{remains.headline}</h2>
        <ul>
          {remains.nodes.map(({ path, text }) => (
            <li key={path}>
              <button type="button" className="run-link" onClick={() => onShow(path)}>
                {text}
              </button>
            </li>
          ))}
          {remains.unlisted > 0 && (
            <li>{t("And {count} more.", { count: formatCount(remains.unlisted) })}</li>
          )}
        </ul>
      </div>
    </section>
  );
}

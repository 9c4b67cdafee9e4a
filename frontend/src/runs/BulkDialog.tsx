// Confirms a retry or a cancel of many runs, does it, and reports what was refused.
import { useRef, useState } from "react";
import { CancelOptions } from "../run/Actions";
import { api } from "../shared/api";
import { useAction, useAskBeforeLeaving, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { ReplyOf } from "../shared/openapi";
import { formatCount } from "../shared/status";
import { Button, Dialog, Failure, Loading } from "../shared/ui";
import { type Filter, queryOf } from "./Filters";

export type Action = "retry" | "cancel";
/** The ids of the ticked runs, or all runs that match the filter. */
export type Chosen = number[] | "all";
type Outcome = ReplyOf<"post", "workflow/retry-list">;

// Small requests show progress, and none lasts long enough to be taken for lost.
const BATCH = 25;

export function BulkDialog(props: {
  action: Action;
  chosen: Chosen;
  filter: Filter;
  onClose: (hasActed: boolean) => void;
}) {
  const { action, chosen, filter } = props;
  const isRetry = action === "retry";
  // Read once, so that a run which comes to match later is not changed unconfirmed.
  const selection = useLoad(async (signal) => {
    if (chosen === "all")
      return api.get("workflow/execution/selection", { ...queryOf(filter), action }, signal);
    return { ids: chosen.toSorted((a, b) => (isRetry ? a - b : b - a)), total: chosen.length };
  }, []);
  const [options, setOptions] = useState({ compensate: false, reason: "" });
  const [outcome, setOutcome] = useState<Outcome>({ done: [], refused: [] });
  const sending = useAction();
  const isStopped = useRef(false);
  useAskBeforeLeaving(sending.busy);

  const { ids = [], total = 0 } = selection.data ?? {};
  const sent = outcome.done.length + outcome.refused.length;
  const isOver = selection.data && sent === ids.length;

  function stop() {
    isStopped.current = true;
  }

  function close() {
    stop();
    props.onClose(sent > 0 || sending.busy);
  }

  async function send() {
    isStopped.current = false;
    for (let start = sent; start < ids.length && !isStopped.current; start += BATCH) {
      const batch = { ids: ids.slice(start, start + BATCH) };
      const { done, refused } = await (isRetry
        ? api.post("workflow/retry-list", batch)
        : api.post("workflow/cancel-list", { ...batch, ...options }));
      setOutcome((last) => ({ done: [...last.done, ...done], refused: [...last.refused, ...refused] }));
    }
  }

  const cancelLabel = options.compensate ? t("Cancel and undo") : t("Cancel the runs");
  const count = formatCount(ids.length);
  return (
    <Dialog
      title={isRetry ? t("Retry the selected runs") : t("Cancel the selected runs")}
      onClose={close}
      footer={
        <>
          {sending.busy ? (
            <Button onClick={stop}>{t("Stop")}</Button>
          ) : (
            <Button onClick={close}>{isOver || sent ? t("Done") : t("Not now")}</Button>
          )}
          {!isOver && (
            <Button
              className={isRetry ? "primary" : "danger"}
              disabled={!selection.data || sending.busy}
              onClick={() => sending.run(send)}
            >
              {isRetry ? t("Retry the runs") : cancelLabel}
            </Button>
          )}
        </>
      }
    >
      <Failure error={selection.error} onRetry={selection.reload} />
      {selection.loading && <Loading />}
      {selection.data?.total === 0 && <p>{t("None of these runs is in a state that allows this.")}</p>}
      {ids.length > 0 && sent === 0 && (
        <>
          <p>
            <strong>
              {isRetry ? t("Runs to retry: {count}.", { count }) : t("Runs to cancel: {count}.", { count })}
            </strong>{" "}
            {isRetry
              ? t(
                  "Each goes on from the step that failed, and keeps all finished work. A run that has not failed, or whose plan has changed, is left as it is.",
                )
              : t(
                  "No later step starts, and open gates close. They cannot go on again, nor be retried. A run that has ended for good is left as it is.",
                )}
          </p>
          {!isRetry && <CancelOptions many value={options} onChange={setOptions} />}
        </>
      )}
      {total > ids.length && (
        <p className="message warning">
          {t("At most {count} runs are taken at once. Do this again for the other {rest}.", {
            count,
            rest: formatCount(total - ids.length),
          })}
        </p>
      )}
      {sent > 0 && <Report isRetry={isRetry} count={count} {...outcome} />}
      <Failure error={sending.error} />
    </Dialog>
  );
}

function Report({ isRetry, count, done, refused }: Outcome & { isRetry: boolean; count: string }) {
  const counts = { done: formatCount(done.length), count };
  return (
    <>
      <p role="status">
        <strong>
          {isRetry ? t("Retried: {done} of {count}.", counts) : t("Cancelled: {done} of {count}.", counts)}
        </strong>{" "}
        {refused.length > 0 && t("These were left as they are:")}
      </p>
      {[...new Set(refused.map(({ msg }) => msg))].map((cause) => (
        <div className="message warning runs-refused" key={cause}>
          <p>{cause}</p>
          <div className="row">
            {refused
              .filter(({ msg }) => msg === cause)
              .map(({ id }) => (
                <a key={id} href={`/runs/${id}`} target="_blank" rel="noopener">
                  {t("Run {id}", { id })}
                </a>
              ))}
          </div>
        </div>
      ))}
    </>
  );
}

// Lists a run's open waits, with the buttons that answer them.
import { useEffect, useRef, useState } from "react";
import { formatTime, t } from "../shared/i18n";
import { refreshNavigation } from "../shared/navigation";
import { formatCount } from "../shared/status";
import type { OpenWait, Progress, Verb } from "../shared/types";
import { Button, Dialog, Icon } from "../shared/ui";
import { AnswerCard, addressOf } from "./AnswerCard";
import { ReassignDialog, Reassignments } from "./Reassign";

const ICONS = {
  confirm: "front_hand",
  approval: "approval",
  timer: "schedule",
  event: "sensors",
  in_doubt: "help",
};

export function Waits(props: { progress: Progress; may: Verb[]; onShow: (path: string) => void }) {
  const { progress, may, onShow } = props;
  // It stays open if someone else answers first: sending then says so, and nothing typed is lost unseen.
  const [answering, setAnswering] = useState<OpenWait>();
  const [reassigning, setReassigning] = useState<OpenWait>();
  const { waits, waitCount } = progress;
  useInboxCount(waits);
  const close = () => setAnswering(undefined);
  return (
    <>
      {waitCount > 0 && (
        <ul className="run-note warning run-waits" aria-label={t("What the run waits for")}>
          {waits.map((wait) => (
            <li key={wait.id}>
              <Icon name={ICONS[wait.kind]} />
              <p>
                <button type="button" className="run-link" onClick={() => onShow(wait.path)}>
                  {wait.nodeName}
                </button>{" "}
                {wait.path.includes("/") && <code className="muted">{wait.path}</code>} {worded(wait)}
              </p>
              {may.includes("cancel") && ["confirm", "approval"].includes(wait.kind) && (
                <Button className="small" onClick={() => setReassigning(wait)}>
                  {t("Reassign…")}
                </Button>
              )}
              {wait.mine && (
                <Button className="small primary" onClick={() => setAnswering(wait)}>
                  {t("Answer…")}
                </Button>
              )}
            </li>
          ))}
          {waitCount > waits.length && (
            <li>{t("And {count} more.", { count: formatCount(waitCount - waits.length) })}</li>
          )}
        </ul>
      )}
      <Reassignments records={progress.reassignments} />
      {reassigning && (
        <ReassignDialog
          executionId={progress.execution.id}
          wait={reassigning}
          onClose={() => setReassigning(undefined)}
        />
      )}
      {answering && (
        <Dialog wide title={answering.nodeName} onClose={close}>
          <AnswerCard
            wait={answering}
            isOpen={waits.some((each) => addressOf(each) === addressOf(answering))}
            onAnswered={close}
          />
        </Dialog>
      )}
    </>
  );
}

/**
 * Refreshes the inbox's count as this run's questions come and go. If that fails, the count is only out of
 * date.
 */
function useInboxCount(waits: OpenWait[]) {
  const mine = waits.flatMap((wait) => (wait.mine ? `${wait.id}:${wait.taskId}` : [])).join();
  const counted = useRef("");
  useEffect(() => {
    if (mine !== counted.current) refreshNavigation().catch(() => {});
    counted.current = mine;
  }, [mine]);
}

function worded({ kind, mine, asked, dueAt, stranded }: OpenWait): string {
  if (stranded) return t("Nobody can answer: all who were asked have left. It has to be reassigned.");
  if (kind === "in_doubt") return t("It is not known whether its write happened. Someone has to say.");
  if (kind === "timer") return t("Waits until {time}.", { time: dueAt ? formatTime(dueAt) : "" });
  const who = mine ? t("Waits for your answer.") : t("Waits for {names}.", { names: asked.join(", ") });
  const until = dueAt ? ` ${t("It times out on {time}.", { time: formatTime(dueAt) })}` : "";
  return (kind === "event" ? t("Waits for an event.") : who) + until;
}

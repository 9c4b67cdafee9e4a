import { type SubmitEvent, useEffect, useMemo, useRef, useState } from "react";
import { fragment } from "../shared/api";
import { useAction, useLoad } from "../shared/hooks";
import { Failure, Loading } from "../shared/ui";
import type { OpenWait } from "./types";

/** The inbox's own card and form, so that an answer is shown and checked in one way wherever it is given. */
export function AnswerCard({ wait, onAnswered }: { wait: OpenWait; onAnswered: () => void }) {
  const address = `/inbox/${wait.taskId ? `task/${wait.taskId}` : `wait/${wait.id}`}/?alone`;
  const card = useLoad((signal) => fragment(address, { signal }), [address]);
  const [refused, setRefused] = useState<string>();
  const sending = useAction();
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (refused)
      frame.current?.querySelector(".errorlist, [role=alert]")?.scrollIntoView({ block: "center" });
  }, [refused]);

  // React draws the form afresh, and so empties it, whenever it is given a new object.
  const html = useMemo(() => ({ __html: refused ?? card.data ?? "" }), [refused, card.data]);

  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const body = new FormData(event.target as HTMLFormElement, event.nativeEvent.submitter);
    sending.run(async () => {
      const again = await fragment(address, { method: "POST", body });
      if (again) return setRefused(again);
      onAnswered();
    });
  };
  if (card.error) return <Failure error={card.error} onRetry={card.reload} />;
  if (card.data === undefined) return <Loading />;
  return (
    <div className="stack run-answer" ref={frame} onSubmit={send} aria-busy={sending.busy}>
      {/* biome-ignore lint/security/noDangerouslySetInnerHtml: the server's template has escaped every value */}
      <div dangerouslySetInnerHTML={html} />
      <Failure error={sending.error} />
    </div>
  );
}

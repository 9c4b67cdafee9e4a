import {
  type SubmitEvent,
  type SyntheticEvent,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { fragment, isInDoubt } from "../shared/api";
import { useAction, useAskBeforeLeaving, useLoad } from "../shared/hooks";
import type { OpenWait } from "../shared/types";
import { Failure, Loading } from "../shared/ui";

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/**
 * The entered values, by a card's address and a control's name. They outlive the dialog, which a slip may
 * close.
 */
const entered = new Map<string, Map<string, string | boolean>>();

export function addressOf(wait: OpenWait): string {
  return `/inbox/${wait.taskId ? `task/${wait.taskId}` : `wait/${wait.id}`}/?alone`;
}

const isTick = (control: Control): control is HTMLInputElement => control.type === "checkbox";

function note(address: string, control: Control) {
  const values = entered.get(address) ?? new Map();
  entered.set(address, values.set(control.name, isTick(control) ? control.checked : control.value));
}

function restore(address: string, frame: HTMLElement | null) {
  for (const control of frame?.querySelectorAll<Control>("input, textarea, select") ?? []) {
    const value = entered.get(address)?.get(control.name);
    if (typeof value === "string") control.value = value;
    else if (value !== undefined && isTick(control)) control.checked = value;
  }
}

/**
 * Embeds the inbox's own card and form, so that an answer is shown and checked alike wherever it is given.
 */
export function AnswerCard(props: { wait: OpenWait; isOpen: boolean; onAnswered: () => void }) {
  const { wait, isOpen, onAnswered } = props;
  const address = addressOf(wait);
  const card = useLoad((signal) => fragment(address, { signal }), [address]);
  const [refused, setRefused] = useState<string>();
  const sending = useAction();
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (refused)
      frame.current?.querySelector(".errorlist, [role=alert]")?.scrollIntoView({ block: "center" });
  }, [refused]);

  const [isTyped, setTyped] = useState(entered.has(address));
  useAskBeforeLeaving(isTyped && isOpen);

  // An answer whose reply was lost may have counted, and the card then says so.
  const isSettled = !isOpen && isInDoubt(sending.error);
  useEffect(() => {
    if (!isSettled) return;
    sending.dismiss();
    setRefused(undefined);
    card.reload();
  }, [isSettled, sending.dismiss, card.reload]);

  // React draws the form afresh, and so empties it, whenever it is given a new object.
  const html = useMemo(() => ({ __html: refused ?? card.data ?? "" }), [refused, card.data]);
  useLayoutEffect(() => {
    if (html.__html) restore(address, frame.current);
  }, [address, html]);

  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const body = new FormData(event.target as HTMLFormElement, event.nativeEvent.submitter);
    sending.run(async () => {
      const again = await fragment(address, { method: "POST", body });
      if (again) return setRefused(again);
      entered.delete(address);
      onAnswered();
    });
  };
  const type = ({ target }: SyntheticEvent) => {
    note(address, target as Control);
    setTyped(true);
  };
  if (card.error) return <Failure error={card.error} onRetry={card.reload} />;
  if (card.data === undefined) return <Loading />;
  return (
    <div className="stack run-answer" ref={frame} onSubmit={send} onInput={type} aria-busy={sending.busy}>
      {/* biome-ignore lint/security/noDangerouslySetInnerHtml: the server's template has escaped every value */}
      <div dangerouslySetInnerHTML={html} />
      <Failure error={sending.error} />
    </div>
  );
}

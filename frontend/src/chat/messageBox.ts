// Each conversation's message box. A message stays in it until the server is known to have it.

import { useEffect } from "react";
import { api, isInDoubt, stream } from "../shared/api";
import { useConnection } from "../shared/connection";
import { randomKey } from "../shared/definitions";
import { useAction } from "../shared/hooks";
import { exchange, refresh, show, useChat } from "./store";
import { getTabEntry, setTabEntry, useTabEntry } from "./tabStorage";

interface Box {
  text?: string;
  /** The agent that the member has chosen. */
  agentId?: number;
  /** A message that was sent, and that the server has not acknowledged. */
  unconfirmed?: Sending;
}

interface Sending {
  content: string;
  idempotencyKey: string;
  /** False for a suggestion, which leaves the box as it is. */
  typed: boolean;
}

const nameOf = (conversationId: number | null) => `box.${conversationId ?? "new"}`;
const boxOf = (conversationId: number | null) => getTabEntry<Box>(nameOf(conversationId)) ?? {};

export function changeBox(conversationId: number | null, changes: Box) {
  setTabEntry(nameOf(conversationId), { ...boxOf(conversationId), ...changes });
}

export function dropBox(conversationId: number | null) {
  setTabEntry(nameOf(conversationId));
}

/** Adds a line to what is typed already. */
export function addToBox(conversationId: number | null, content: string) {
  const { text = "" } = boxOf(conversationId);
  if (text !== content) changeBox(conversationId, { text: text.trim() ? `${text}\n${content}` : content });
}

export function useBox(conversationId: number | null) {
  const { text = "", agentId, unconfirmed } = useTabEntry<Box>(nameOf(conversationId)) ?? {};
  const { run, busy, error, dismiss } = useAction();
  const connected = useConnection(({ lost, loggedOut }) => !lost && !loggedOut);

  // After a failure or a reload, only the server knows whether the message arrived.
  useEffect(() => {
    if (!unconfirmed || busy || !connected) return;
    const control = new AbortController();
    const { content, idempotencyKey } = unconfirmed;
    const body = { content, conversationId, idempotencyKey };
    api.post("assistant/message/find", body, {}, control.signal).then(
      (message) => {
        if (!message || control.signal.aborted) return;
        dismiss();
        noteArrived(conversationId, message.conversationId, unconfirmed);
        refresh();
      },
      // It stays in the box, and its key keeps a second sending from storing it twice.
      () => {},
    );
    return () => control.abort();
  }, [conversationId, unconfirmed, busy, connected, dismiss]);

  const send = (content: string, agentDefId: number | undefined) =>
    run(async () => {
      const again = unconfirmed?.content.trim() === content.trim();
      const idempotencyKey = again ? unconfirmed.idempotencyKey : randomKey(16);
      const sending = { content, idempotencyKey, typed: content === text };
      changeBox(conversationId, { unconfirmed: sending, agentId: agentDefId });
      try {
        const body = { content, conversationId, agentDefId, idempotencyKey };
        noteArrived(
          conversationId,
          await exchange(stream("assistant/send-stream", body), content.trim()),
          sending,
        );
      } catch (cause) {
        if (!again && !isInDoubt(cause)) changeBox(conversationId, { unconfirmed: undefined });
        throw cause;
      }
    });

  return { text, agentId, send, busy, error, dismiss };
}

/** Takes the message out of its box. What was typed after it goes on to the conversation that has it. */
function noteArrived(from: number | null, conversationId: number, { content, typed }: Sending) {
  const { text = "", agentId } = boxOf(from);
  const rest = typed && text.startsWith(content) ? text.slice(content.length).trimStart() : text;
  dropBox(from);
  changeBox(conversationId, { agentId });
  if (rest) addToBox(conversationId, rest);
  if (useChat.getState().open === from) show(conversationId, "replaceState");
}

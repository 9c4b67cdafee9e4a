import { useEffect, useState } from "react";
import { ApiError, api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { dropStreamed, merged, refresh, useChat } from "./store";

const POLL_MS = 1500;

/** Reads the first `count` pages as one list. They are all read again each time, since what they hold changes. */
export async function firstPages<T>(
  count: number,
  read: (page: { pageNo: number; pageSize: number }) => Promise<{ list: T[]; total: number }>,
) {
  const pages = await Promise.all(
    Array.from({ length: count }, (_, index) => read({ pageNo: index + 1, pageSize: 50 })),
  );
  const list = pages.flatMap((page) => page.list);
  return { list, more: list.length < (pages[0]?.total ?? 0) };
}

export function isOffline(error: Error | undefined): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status > 501);
}

/**
 * Loads the open conversation. It polls while the server is unreachable, or is writing a reply that no stream
 * brings.
 */
export function useTranscript() {
  const { open, streamed, revision } = useChat();
  const [depth, setDepth] = useState({ open, pages: 1 });
  const pages = depth.open === open ? depth.pages : 1;
  const { data, error, loading } = useLoad(
    async (signal) => {
      if (open === null) return undefined;
      const [conversation, messages] = await Promise.all([
        api.get("assistant/conversation/get", { id: open }, signal),
        firstPages(pages, (page) =>
          api.get("assistant/message/list", { conversationId: open, ...page }, signal),
        ),
      ]);
      return { conversation, ...messages };
    },
    [open, pages, revision],
  );
  useEffect(() => data && dropStreamed(data.list), [data]);

  const stored = data?.conversation.id === open ? data : undefined;
  const messages = merged(open, stored?.list ?? [], streamed);
  const notStreamed = messages.some(
    ({ id, status }) => status === "RUNNING" && (!streamed[id] || streamed[id].cutOff),
  );
  const offline = isOffline(error);
  const polls = !loading && (error ? offline : notStreamed || messages.at(-1)?.suggesting);
  useEffect(() => {
    if (!polls) return;
    const timer = setInterval(() => document.hidden || refresh(), POLL_MS);
    return () => clearInterval(timer);
  }, [polls]);

  return {
    conversation: stored?.conversation,
    messages,
    error,
    showEarlier: stored?.more ? () => setDepth({ open, pages: pages + 1 }) : undefined,
  };
}

import { useEffect, useState } from "react";
import { ApiError, api, type Paged } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { forget, merged, refresh, useChat } from "./store";
import type { Conversation, Message } from "./types";

const BUSY_MS = 1500;
const WAITING_MS = 5000;

/** The first `count` pages as one. They are all read again, since what they hold changes. */
export async function firstPages<T>(path: string, query: object, count: number, signal: AbortSignal) {
  const pages = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      api.get<Paged<T>>(`assistant/${path}`, { ...query, pageNo: index + 1, pageSize: 50 }, signal),
    ),
  );
  const list = pages.flatMap((page) => page.list);
  return { list, more: list.length < (pages[0]?.total ?? 0) };
}

export function isOffline(error: Error | undefined): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status > 501);
}

/** The open conversation, kept up to date for as long as anything in it is unfinished. */
export function useTranscript() {
  const { open, heard, revision } = useChat();
  const [depth, setDepth] = useState({ open, pages: 1 });
  const pages = depth.open === open ? depth.pages : 1;
  const { data, error, loading, reload } = useLoad(
    async (signal) => {
      if (open === null) return undefined;
      const [conversation, messages] = await Promise.all([
        api.get<Conversation>("assistant/conversation/get", { id: open }, signal),
        firstPages<Message>("message/list", { conversationId: open }, pages, signal),
      ]);
      return { conversation, ...messages };
    },
    [open, pages, revision],
  );
  useEffect(() => data && forget(data.list), [data]);

  const stored = data?.conversation.id === open ? data : undefined;
  const messages = merged(open, stored?.list ?? [], heard);
  const unheard = messages.some(({ id, status }) => status === "RUNNING" && (!heard[id] || heard[id].cutOff));
  const waiting = messages.some((each) => each.execution && !each.execution.ended);
  const offline = isOffline(error);
  const pause = offline || unheard ? BUSY_MS : waiting ? WAITING_MS : 0;
  useEffect(() => {
    if (!pause || loading || (error && !offline)) return;
    const timer = setInterval(() => document.hidden || (offline ? refresh() : reload()), pause);
    return () => clearInterval(timer);
  }, [pause, loading, error, offline, reload]);

  return {
    conversation: stored?.conversation,
    messages,
    error,
    showEarlier: stored?.more ? () => setDepth({ open, pages: pages + 1 }) : undefined,
  };
}

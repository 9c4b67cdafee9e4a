// Replies stream in here, apart from any component, so that they go on while another conversation is open.

import { create } from "zustand";
import { ApiError } from "../shared/api";
import { t } from "../shared/i18n";
import type { ChatEvent, Message } from "../shared/types";

interface Chat {
  /** The conversation in the address. Null is a new one. */
  open: number | null;
  /** By id: the messages that came by a stream, until the server's list has them whole. */
  streamed: Record<number, Message & { cutOff?: boolean }>;
  /** Raised when what the server stores has changed. */
  revision: number;
}

export const useChat = create<Chat>(() => ({ open: inAddress(), streamed: {}, revision: 0 }));

addEventListener("popstate", () => useChat.setState({ open: inAddress() }));

function inAddress(): number | null {
  return Number(location.pathname.match(/^\/chat\/(\d+)/)?.[1]) || null;
}

export function addressOf(id: number | null): string {
  return `/chat/${id ?? ""}`;
}

export function show(id: number | null, how: "pushState" | "replaceState" = "pushState") {
  if (id !== useChat.getState().open) history[how](null, "", addressOf(id));
  useChat.setState({ open: id });
}

export function refresh() {
  useChat.setState(({ revision }) => ({ revision: revision + 1 }));
}

/**
 * Returns the conversation's id once the server has taken the request. The reply goes on arriving in the
 * store.
 */
export async function exchange(events: AsyncGenerator<ChatEvent>, question = ""): Promise<number> {
  const first = await events.next();
  if (first.done || first.value.type !== "META") {
    throw new ApiError(t("The connection was lost before the reply began."), 0, "OFFLINE");
  }
  const { conversationId, messageId, userMessageId, executionId } = first.value;
  const blank = { conversationId, content: "", reasoning: "", references: [], suggestions: [], warnings: [] };
  if (userMessageId)
    storeStreamed({ ...blank, id: userMessageId, role: "USER", status: "SUCCESS", content: question });
  listen({ ...blank, id: messageId, role: "ASSISTANT", status: "RUNNING", executionId }, events);
  refresh();
  return conversationId;
}

async function listen(opening: Message, events: AsyncIterable<ChatEvent>) {
  let reply = opening;
  storeStreamed(reply);
  try {
    for await (const event of events) {
      reply = after(reply, event);
      storeStreamed(reply);
      // A browser has few connections to one server, so suggestions are polled for instead.
      if (event.type === "ANSWERED") break;
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  } finally {
    // The transcript now asks the server what became of it, and says so if that cannot be reached.
    storeStreamed({ ...reply, cutOff: reply.status === "RUNNING" });
    refresh();
  }
}

function after(reply: Message, event: ChatEvent): Message {
  switch (event.type) {
    case "MESSAGE":
      return { ...reply, content: reply.content + event.content };
    case "REASONING":
      return { ...reply, reasoning: reply.reasoning + event.content };
    case "PLANNING":
      return { ...reply, rounds: [...(reply.rounds ?? []), event] };
    case "ANSWERED":
    case "DONE":
    case "ERROR":
      return { ...reply, ...event };
    default:
      return reply;
  }
}

function storeStreamed(message: Chat["streamed"][number]) {
  useChat.setState(({ streamed }) => ({ streamed: { ...streamed, [message.id]: message } }));
}

/**
 * Returns one conversation's messages in order. A streamed message wins until the stored one ends or outgrows
 * it.
 */
export function merged(id: number | null, stored: Message[], streamed: Chat["streamed"]): Message[] {
  const byId = new Map(stored.map((message) => [message.id, message]));
  for (const message of Object.values(streamed)) {
    const known = byId.get(message.id);
    const overtaken = message.cutOff && known && known.content.length > message.content.length;
    if (!known || (known.status === "RUNNING" && !overtaken)) byId.set(message.id, { ...known, ...message });
  }
  return [...byId.values()].filter((each) => each.conversationId === id).sort((a, b) => a.id - b.id);
}

export function dropStreamed(stored: Message[]) {
  const whole = new Set(stored.filter((each) => each.status !== "RUNNING").map((each) => each.id));
  useChat.setState(({ streamed }) => ({
    streamed: Object.fromEntries(Object.entries(streamed).filter(([, message]) => !whole.has(message.id))),
  }));
}

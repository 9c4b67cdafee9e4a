import { EventSourceParserStream } from "eventsource-parser/stream";
import { noteLost } from "./connection";
import { t } from "./i18n";
import { type Json, parse, stringify } from "./json";

/** The server's refusal; or, with the status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly code: string,
    readonly data: Json = null,
  ) {
    super(message);
  }
}

export interface Paged<T> {
  list: T[];
  total: number;
}

type Query = Record<string, string | number | boolean | null | undefined>;
type Envelope<T> = { code: number; data: T; msg: string; error?: string };

/** Paths begin after `/agent/`. Each call gives the envelope's `data`, or throws an ApiError. */
export const api = {
  get: <T>(path: string, query?: Query, signal?: AbortSignal) =>
    call<T>("GET", path, query, undefined, signal),
  post: <T>(path: string, body?: unknown, query?: Query, signal?: AbortSignal) =>
    call<T>("POST", path, query, body, signal),
  put: <T>(path: string, body: unknown) => call<T>("PUT", path, {}, body),
  delete: <T>(path: string, query: Query) => call<T>("DELETE", path, query),
};

/** The server-sent events that a POST answers with. */
export async function* stream<T>(path: string, body: unknown, signal?: AbortSignal): AsyncGenerator<T> {
  const response = await send("POST", path, {}, body, signal);
  if (!response.ok || !response.body) throw await refusal(response);
  const events = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  const reader = events.getReader();
  try {
    for (;;) {
      const next = await reader.read().catch(lost);
      if (next.done) return;
      const { code, data, msg, error } = parse(next.value.data) as unknown as Envelope<T>;
      if (code) throw code === 401 ? loggedOut() : new ApiError(msg, code, error ?? "");
      yield data;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** The `<article>` that a page's view draws alone, even to refuse its form; or "" for a form that was taken. */
export async function fragment(address: string, options: RequestInit): Promise<string> {
  const response = await fetch(address, options).catch(lost);
  if (response.redirected) throw loggedOut();
  const html = await response.text().catch(lost);
  if (response.status === 204 || html.trimStart().startsWith("<article")) return html;
  throw unreadable(response);
}

export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

export function hasCode(error: unknown, ...codes: string[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

async function call<T>(method: string, path: string, query?: Query, body?: unknown, signal?: AbortSignal) {
  const response = await send(method, path, query, body, signal);
  if (!response.ok) throw await refusal(response);
  return (parse(await response.text().catch(lost)) as unknown as Envelope<T>).data;
}

function send(method: string, path: string, query: Query = {}, body?: unknown, signal?: AbortSignal) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const csrf = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  return fetch(`/agent/${path}${search.size ? `?${search}` : ""}`, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrf },
    body: body === undefined ? undefined : stringify(body),
    signal,
  }).catch(lost);
}

function lost(cause: unknown): never {
  if (isAbort(cause)) throw cause;
  noteLost();
  throw new ApiError(t("The server cannot be reached. Check the connection, and try again."), 0, "OFFLINE");
}

function loggedOut(): ApiError {
  return new ApiError(
    t("You have been logged out. Log in again in another tab, and retry."),
    401,
    "LOGGED_OUT",
  );
}

function unreadable(response: Response): ApiError {
  const { status } = response;
  // A proxy answers so for a server that is down.
  if ([502, 503, 504].includes(status)) lost(response);
  return new ApiError(t("The server answered with the status {status}.", { status }), status, "UNREADABLE");
}

async function refusal(response: Response): Promise<ApiError> {
  if (response.status === 401) return loggedOut();
  if (!response.headers.get("Content-Type")?.includes("json")) return unreadable(response);
  const { msg, error, data } = parse(await response.text()) as Envelope<Json>;
  return new ApiError(msg, response.status, error ?? "", data);
}

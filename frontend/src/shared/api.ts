import { EventSourceParserStream } from "eventsource-parser/stream";
import { noteLoggedOut, noteLost } from "./connection";
import { t } from "./i18n";
import { type Json, parse, stringify } from "./json";
import type { BodyOf, EventOf, QueryOf, ReplyOf, Route } from "./openapi";

// Longer than a dry run or a wait for the database's lock. A stream sends a keep-alive every few seconds.
const SILENCE_MS = 40_000;
// An upload reports no progress, so it gets the time that a slow line would take.
const CHARACTERS_PER_MS = 20;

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

type Options = { query?: unknown; body?: unknown; signal?: AbortSignal; silenceMs?: number };
type Reply = { response: Response; pieces: ReadableStream<string> };
type Envelope<T> = { code: number; data: T; msg: string; error?: string };

/** The query may be left out only if none of its parameters is required. */
type QueryAndSignal<Query> =
  Record<never, never> extends Query
    ? [query?: Query, signal?: AbortSignal]
    : [query: Query, signal?: AbortSignal];

/** Paths begin after `/agent/`, and decide the types. Each call returns the envelope's `data`, or throws an ApiError. */
export const api = {
  get: <R extends Route<"get">>(path: R, ...[query, signal]: QueryAndSignal<QueryOf<"get", R>>) =>
    call<ReplyOf<"get", R>>("GET", path, { query, signal }),
  post: <R extends Route<"post">>(
    path: R,
    body: BodyOf<"post", R>,
    ...[query, signal]: QueryAndSignal<QueryOf<"post", R>>
  ) => call<ReplyOf<"post", R>>("POST", path, { query, body, signal }),
  put: <R extends Route<"put">>(path: R, body: BodyOf<"put", R>, silenceMs?: number) =>
    call<ReplyOf<"put", R>>("PUT", path, { body, silenceMs }),
  delete: <R extends Route<"delete">>(path: R, query: QueryOf<"delete", R>) =>
    call<ReplyOf<"delete", R>>("DELETE", path, { query }),
};

/** Yields the server-sent events that a POST answers with. */
export async function* stream<R extends Route<"post">>(
  path: R,
  body: BodyOf<"post", R>,
  signal?: AbortSignal,
): AsyncGenerator<EventOf<R>> {
  const reply = await send("POST", path, { body, signal });
  if (!reply.response.ok) throw await refusal(reply);
  const reader = reply.pieces.pipeThrough(new EventSourceParserStream()).getReader();
  try {
    for (;;) {
      const next = await reader.read().catch(lost);
      if (next.done) return;
      const { code, data, msg, error } = parse(next.value.data) as unknown as Envelope<EventOf<R>>;
      if (code) throw code === 401 ? loggedOut() : new ApiError(msg, code, error ?? "");
      yield data;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/**
 * Fetches the `<article>` that a page's view draws alone, also for a refused form. Returns "" for an accepted
 * form.
 */
export async function fragment(address: string, options: RequestInit): Promise<string> {
  // The token that the form was drawn with dies with its session.
  if (options.body instanceof FormData) options.body.set("csrfmiddlewaretoken", csrfToken());
  // Preferring JSON gets a failure as the API's envelope, in place of a whole page.
  const headers = { Accept: "application/json, text/html;q=0.9" };
  const reply = await request(address, { ...options, headers });
  const { response } = reply;
  if (response.redirected || (response.status === 403 && !csrfToken())) throw loggedOut();
  if (isJson(response)) throw await refusal(reply);
  const html = await textOf(reply);
  if (response.status === 204 || html.trimStart().startsWith("<article")) return html;
  throw unreadable(response);
}

export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

export function hasCode(error: unknown, ...codes: string[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** Tells whether the server may have done what was asked, although the call failed. */
export function isInDoubt(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

/**
 * Tells whether the call may succeed once the connection or the login is back. `onceBack` tells when that is.
 */
export function isCutOff(error: unknown): boolean {
  return hasCode(error, "OFFLINE", "LOGGED_OUT");
}

async function call<T>(method: string, path: string, options: Options) {
  const reply = await send(method, path, options);
  if (!reply.response.ok) throw await refusal(reply);
  return (parse(await textOf(reply)) as unknown as Envelope<T>).data;
}

function send(method: string, path: string, { query, body, signal, silenceMs }: Options) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const options = {
    method,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: body === undefined ? undefined : stringify(body),
    signal,
  };
  return request(`/agent/${path}${search.size ? `?${search}` : ""}`, options, silenceMs);
}

/** Fetches a reply, and gives it up if it stays silent for too long, before it begins or midway. */
async function request(address: string, options: RequestInit, silenceMs = SILENCE_MS): Promise<Reply> {
  const silence = new AbortController();
  let timer: number | undefined;
  const wait = (ms = silenceMs) => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(timedOut()), ms);
  };
  wait(silenceMs + (typeof options.body === "string" ? options.body.length / CHARACTERS_PER_MS : 0));
  const signal = AbortSignal.any([silence.signal, options.signal ?? silence.signal]);
  const response = await fetch(address, { ...options, signal }).catch(lost);
  const watch = new TransformStream<string, string>({
    start: () => wait(),
    transform(piece, onward) {
      wait();
      onward.enqueue(piece);
    },
    flush: () => clearTimeout(timer),
  });
  const body = response.body ?? new Blob().stream();
  return { response, pieces: body.pipeThrough(new TextDecoderStream()).pipeThrough(watch) };
}

async function textOf({ pieces }: Reply): Promise<string> {
  const read: string[] = [];
  await pieces.pipeTo(new WritableStream({ write: (piece) => void read.push(piece) })).catch(lost);
  return read.join("");
}

function csrfToken(): string {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

function lost(cause: unknown): never {
  if (isAbort(cause) || cause instanceof ApiError) throw cause;
  noteLost();
  throw new ApiError(t("The server cannot be reached. Check the connection, and try again."), 0, "OFFLINE");
}

function timedOut(): ApiError {
  return new ApiError(t("The server did not answer in time. Try again."), 0, "TIMEOUT");
}

function loggedOut(): ApiError {
  noteLoggedOut();
  return new ApiError(
    t("You have been logged out. Log in again in another tab, and retry."),
    401,
    "LOGGED_OUT",
  );
}

function unreadable(response: Response): ApiError {
  const { status } = response;
  // A proxy sends these statuses for a server that is down.
  if ([502, 503, 504].includes(status)) lost(response);
  return new ApiError(t("The server answered with the status {status}.", { status }), status, "UNREADABLE");
}

function isJson(response: Response): boolean {
  return Boolean(response.headers.get("Content-Type")?.includes("json"));
}

async function refusal(reply: Reply): Promise<ApiError> {
  const { response } = reply;
  if (response.status === 401) return loggedOut();
  if (!isJson(response)) return unreadable(response);
  const { msg, error, data } = parse(await textOf(reply)) as Envelope<Json>;
  return new ApiError(msg, response.status, error ?? "", data);
}

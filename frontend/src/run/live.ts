import { type DependencyList, useEffect, useRef, useState } from "react";
import { type ApiError, api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { parse } from "../shared/json";
import type { Component } from "../shared/openapi";
import type { Progress } from "../shared/types";

// The server says something every five seconds, so a line that is quiet for this long is dead.
const SILENCE_MS = 15_000;
const MAX_PAUSE_MS = 5000;
const REFRESH_MS = 400;

type Live = { progress?: Progress; lost: boolean; refusal?: ApiError };

/**
 * Returns a run's progress from its socket. Each message is whole, so a reconnection needs no catching up.
 */
export function useProgress(id: number): Live {
  const [live, setLive] = useState<Live>({ lost: false });
  useEffect(() => {
    let line = new AbortController();
    let timer: number;
    let failures = 0;

    const after = (milliseconds: number, act: () => void) => {
      clearTimeout(timer);
      timer = setTimeout(act, milliseconds);
    };
    const nextLine = () => {
      line.abort();
      line = new AbortController();
      return line.signal;
    };

    function connect() {
      const signal = nextLine();
      const socket = new WebSocket(
        `${location.origin.replace("http", "ws")}/ws/workflow/execution/${id}/progress`,
      );
      const hear = ({ data }: MessageEvent<string>) => {
        const message = parse(data) as unknown as Component<"ProgressMessage" | "AliveMessage">;
        if (message.type === "PROGRESS") setLive({ progress: message, lost: false });
        failures = 0;
        after(SILENCE_MS, lose);
      };
      socket.addEventListener("message", hear, { signal });
      socket.addEventListener("close", lose, { signal });
      signal.addEventListener("abort", () => socket.close());
      addEventListener("offline", lose, { signal });
      after(SILENCE_MS, lose);
    }

    // A refused socket gives a page no reason, and a request does. It also serves where a proxy passes no sockets.
    async function lose() {
      const signal = nextLine();
      setLive((last) => ({ ...last, lost: true }));
      after(SILENCE_MS, connect);
      try {
        setLive({
          progress: await api.get("workflow/execution/progress", { id }, signal),
          lost: true,
        });
      } catch (cause) {
        if (signal.aborted) return;
        const error = cause as ApiError;
        const refusal = error.status >= 400 && error.status < 500 ? error : undefined;
        setLive((last) => ({ ...last, refusal }));
        if (error.status === 404) return clearTimeout(timer);
      }
      after(Math.min(500 * 2 ** failures++, MAX_PAUSE_MS), connect);
    }

    connect();
    return () => {
      line.abort();
      clearTimeout(timer);
    };
  }, [id]);
  return live;
}

/** Loads as `useLoad` does, and again when `version` changes: one load at a time, however fast it changes. */
export function useFresh<T>(
  load: (signal: AbortSignal) => Promise<T>,
  dependencies: DependencyList,
  version: unknown,
) {
  const [loadedAt, setLoadedAt] = useState(version);
  const loaded = useLoad(load, [...dependencies, loadedAt]);
  const latest = useRef(version);
  latest.current = version;
  const due = loadedAt !== version && !loaded.loading;
  useEffect(() => {
    const timer = due ? setInterval(() => setLoadedAt(latest.current), REFRESH_MS) : undefined;
    return () => clearInterval(timer);
  }, [due]);
  return loaded;
}

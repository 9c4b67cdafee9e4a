import { create } from "zustand";

const PROBE_MS = 1500;

export const useConnection = create(() => ({ lost: false }));

/** From now on the server is asked at intervals, until it answers. */
export async function noteLost() {
  if (useConnection.getState().lost) return;
  useConnection.setState({ lost: true });
  do await new Promise((resume) => setTimeout(resume, PROBE_MS));
  while (!(await isUp()));
  useConnection.setState({ lost: false });
}

/** Calls `action` when a lost connection is next back. Gives the function that calls it off. */
export function onceBack(action: () => void): () => void {
  const stop = useConnection.subscribe(({ lost }) => {
    if (lost) return;
    stop();
    action();
  });
  return stop;
}

function isUp(): Promise<boolean> {
  return fetch("/healthz", { cache: "no-store", signal: AbortSignal.timeout(5000) }).then(
    (reply) => reply.ok,
    () => false,
  );
}

addEventListener("offline", noteLost);

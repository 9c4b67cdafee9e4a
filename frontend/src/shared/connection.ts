import { create } from "zustand";

const PROBE_MS = 1500;

export const useConnection = create(() => ({ lost: false, loggedOut: false }));

/** Records a lost connection, and polls the server until it answers. */
export function noteLost() {
  probe("lost", async () => (await statusOf("/healthz")) === 200);
}

/** Records a logout, and polls this page until it no longer redirects to the login. */
export function noteLoggedOut() {
  probe("loggedOut", async () => !document.hidden && (await statusOf(location.href, "HEAD")) !== 0);
}

/** Calls `action` when a lost connection or login is next back. Returns a function that cancels this. */
export function onceBack(action: () => void): () => void {
  const stop = useConnection.subscribe(({ lost, loggedOut }) => {
    if (lost || loggedOut) return;
    stop();
    action();
  });
  return stop;
}

async function probe(trouble: "lost" | "loggedOut", isOver: () => Promise<boolean>) {
  if (useConnection.getState()[trouble]) return;
  useConnection.setState({ [trouble]: true });
  do await new Promise((resume) => setTimeout(resume, PROBE_MS));
  while (!(await isOver()));
  useConnection.setState({ [trouble]: false });
}

/** Returns an address's HTTP status, or 0 for a redirect or no reply. */
function statusOf(address: string, method = "GET"): Promise<number> {
  const signal = AbortSignal.timeout(5000);
  return fetch(address, { method, cache: "no-store", redirect: "manual", signal }).then(
    (reply) => reply.status,
    () => 0,
  );
}

addEventListener("offline", noteLost);

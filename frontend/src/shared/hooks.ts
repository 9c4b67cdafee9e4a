import { type DependencyList, useCallback, useEffect, useRef, useState } from "react";
import { isAbort, isCutOff } from "./api";
import { onceBack } from "./connection";

/** Loads again when the dependencies change or a lost connection or login is back, and keeps the last data meanwhile. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, dependencies: DependencyList) {
  const [state, setState] = useState<{ data?: T; error?: Error; loading: boolean }>({ loading: true });
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((last) => last + 1), []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the caller lists what `load` depends on
  useEffect(() => {
    const control = new AbortController();
    setState((last) => ({ ...last, loading: true }));
    load(control.signal).then(
      (data) => control.signal.aborted || setState({ data, loading: false }),
      (error) => {
        if (control.signal.aborted) return;
        // Not in an effect: the connection may be back before that runs.
        if (isCutOff(error)) control.signal.addEventListener("abort", onceBack(reload));
        setState((last) => ({ data: last.data, error, loading: false }));
      },
    );
    return () => control.abort();
  }, [...dependencies, round]);
  return { ...state, reload };
}

/**
 * Runs a button's action: a second click does nothing while the first is at work, and an error stays until
 * the next.
 */
export function useAction() {
  const working = useRef(false);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const run = useCallback(async (action: () => Promise<unknown>) => {
    if (working.current) return;
    working.current = true;
    setBusy(true);
    setError(undefined);
    try {
      await action();
    } catch (cause) {
      if (!isAbort(cause)) setError(cause as Error);
    } finally {
      working.current = false;
      setBusy(false);
    }
  }, []);
  return { run, busy, error, dismiss: useCallback(() => setError(undefined), []) };
}

/** Makes the browser ask before the page is left or reloaded, for as long as it holds typed work. */
export function useAskBeforeLeaving(holdsWork: boolean) {
  useEffect(() => {
    const listening = new AbortController();
    if (holdsWork) addEventListener("beforeunload", (event) => event.preventDefault(), listening);
    return () => listening.abort();
  }, [holdsWork]);
}

/**
 * Opens an address. The promise stays pending while that loads, so an action that awaits it ignores a second
 * click.
 */
export function goTo(address: string): Promise<void> {
  location.assign(address);
  return new Promise((back) => addEventListener("pageshow", () => back(), { once: true }));
}

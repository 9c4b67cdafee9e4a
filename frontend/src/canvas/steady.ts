// React Flow draws again whatever is given a new object, so these keep the old one wherever they can.
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { stringify } from "../shared/json";

/** Functions that stay the same, and call the latest ones. */
export function useCallbacks<T extends Record<string, (...values: never[]) => unknown>>(callbacks: T): T {
  const latest = useRef(callbacks);
  useLayoutEffect(() => {
    latest.current = callbacks;
  });
  const relay = (name: string) => [name, (...values: never[]) => latest.current[name]?.(...values)];
  return useState(() => Object.fromEntries(Object.keys(callbacks).map(relay)))[0];
}

/** Keeps the object of each element that hasn't changed. */
export function useSteady<T extends { id: string }>(elements: T[]): T[] {
  const last = useRef({ known: new Map<string, T>(), list: elements });
  return useMemo(() => {
    const { known, list } = last.current;
    const entries = elements.map((element): [string, T] => {
      const text = stringify(element);
      return [text, known.get(text) ?? element];
    });
    const isSame = entries.length === list.length && entries.every(([, element], at) => element === list[at]);
    last.current = { known: new Map(entries), list: isSame ? list : entries.map(([, element]) => element) };
    return last.current.list;
  }, [elements]);
}

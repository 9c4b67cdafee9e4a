// Hooks that keep an object's identity while it is unchanged, since React Flow redraws whatever gets a new
// object.
import { useLayoutEffect, useMemo, useRef, useState } from "react";

/** Returns functions that keep their identity, and call the latest ones. */
export function useCallbacks<T extends Record<string, (...values: never[]) => unknown>>(callbacks: T): T {
  const latest = useRef(callbacks);
  useLayoutEffect(() => {
    latest.current = callbacks;
  });
  const relay = (name: string) => [name, (...values: never[]) => latest.current[name]?.(...values)];
  return useState(() => Object.fromEntries(Object.keys(callbacks).map(relay)))[0];
}

function isEqual(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  const keys = Object.keys(one) as (keyof object)[];
  return keys.length === Object.keys(other).length && keys.every((key) => isEqual(one[key], other[key]));
}

/** Returns the previous value for as long as the new ones equal it. */
export function useStable<T>(value: T): T {
  const last = useRef(value);
  return useMemo(() => {
    if (!isEqual(last.current, value)) last.current = value;
    return last.current;
  }, [value]);
}

/** Does as `useStable` for each element of a list. */
export function useStableList<T extends { id: string }>(elements: T[]): T[] {
  const last = useRef(elements);
  return useStable(
    useMemo(() => {
      const known = new Map(last.current.map((element) => [element.id, element]));
      last.current = elements.map(
        (element) => (isEqual(known.get(element.id), element) && known.get(element.id)) || element,
      );
      return last.current;
    }, [elements]),
  );
}

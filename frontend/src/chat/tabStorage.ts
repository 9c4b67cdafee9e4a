// Stores what a member has typed and not yet sent in the tab's storage, to outlast a reload or a new login.

import { create } from "zustand";
import { type Json, objectOf, parse, stringify } from "../shared/json";

const useEntries = create<Record<string, unknown>>(() => ({}));
let storageKey = "";

/** Reads this member's entries. Another who logs in at the same tab has their own. */
export function loadTabEntries(memberId: number) {
  storageKey = `chat.${memberId}`;
  let stored: Json = null;
  try {
    stored = parse(sessionStorage.getItem(storageKey) ?? "null");
  } catch {
    // The browser forbids storage, so entries last as long as the page.
  }
  useEntries.setState(objectOf(stored), true);
}

export function getTabEntry<T>(name: string): T | undefined {
  return useEntries.getState()[name] as T | undefined;
}

export function useTabEntry<T>(name: string): T | undefined {
  return useEntries((entries) => entries[name]) as T | undefined;
}

/** Stores an entry. Without a value, the entry is dropped. */
export function setTabEntry(name: string, value?: unknown) {
  useEntries.setState({ [name]: value });
  try {
    sessionStorage.setItem(storageKey, stringify(useEntries.getState()));
  } catch {
    // The storage is full or forbidden. The page itself still has the entry.
  }
}

// The types and the context that all the fields of a form share.

import { createContext, type RefObject, useState } from "react";
import type { Json } from "../shared/json";
import type { Finding, PickLists } from "../shared/types";
import type { Schema } from "./schema";

/**
 * Sets a value, or with `undefined` removes it. `typing` names the control while its changes are keystrokes.
 */
export type Change<T = Json | undefined> = (value: T, typing?: string) => void;

export interface Slot {
  schema: Schema;
  value: Json | undefined;
  onChange: Change;
  /** The value's path, as findings spell it. */
  path: string;
  label: string;
  required?: boolean;
  /** Whether something around it takes templates at any depth. */
  templated?: boolean;
  scope?: string;
  /** The kind that it, or each of its items, has while it is empty. */
  prefer?: string;
  /** It lists values of which any may match, so that none of them is a list itself. */
  alternatives?: boolean;
}

export interface ControlProps extends Slot {
  id: string;
}

export interface Suggestion {
  value: string;
  title?: string;
  note?: string;
  description?: string;
  /** Other names by which a search finds it. */
  aliases?: string[];
  group?: string;
  risk?: string;
}

/** The name and base path under which a form's fields store their pending text. */
export interface Home {
  name: string;
  /** The start of every path in the form, which may change while the form is off the screen. */
  base: string;
  element: RefObject<HTMLElement | null>;
}

export interface Surroundings {
  catalog?: PickLists;
  /** The paths that a template may read. */
  variables?: (scope?: string) => Suggestion[];
  findings?: Finding[];
  home?: Home;
  /** Any text that is a date and time is meant in the member's zone. */
  zoned?: boolean;
  readOnly?: boolean;
}

export const Form = createContext<Surroundings>({});

/** Returns the text as it was typed, such as `1.50`, until something else changes the value. */
export function useSpelling(value: Json | undefined, usual: string) {
  const [typed, setTyped] = useState<{ text: string; value: Json | undefined }>();
  const text = typed && typed.value === value ? typed.text : usual;
  return [text, (text: string, value: Json | undefined) => setTyped({ text, value })] as const;
}

// Stores typed text that is no valid value yet, such as half-written JSON. It outlives its field's time on
// screen.
import { use, useEffect, useEffectEvent, useId, useState } from "react";
import { create } from "zustand";
import { type Json, stringify } from "../shared/json";
import { Form } from "./form";
import { isWithin } from "./schema";

export interface PendingText {
  id: string;
  /** The name of its form. */
  form: string;
  /** The path of its field within that form. */
  path: string;
  /** The kind of value that it should become. A map's entry has its name and its value at one path. */
  control: "json" | "number" | "name";
  label: string;
  text: string;
  /** The reason why it cannot be used. A name without one is waiting for Enter. */
  problem?: string;
}

export const usePendingTexts = create<{ texts: PendingText[] }>(() => ({ texts: [] }));

export function discard(id: string) {
  usePendingTexts.setState((state) =>
    state.texts.some((each) => each.id === id)
      ? { texts: state.texts.filter((each) => each.id !== id) }
      : state,
  );
}

export function pendingIn(form: string): PendingText[] {
  return usePendingTexts.getState().texts.filter((each) => each.form === form);
}

function keep(pending: PendingText) {
  usePendingTexts.setState(({ texts }) => ({
    texts: [...texts.filter(({ id }) => id !== pending.id), pending],
  }));
}

function usePlace(path: string) {
  const { name = "", base = "", element } = use(Form).home ?? {};
  return { form: name, path: path.slice(base.length), element };
}

/** Returns the pending text that stands in place of the value at this path. */
export function usePendingValue(fullPath: string): PendingText | undefined {
  const { form, path } = usePlace(fullPath);
  return usePendingTexts(({ texts }) =>
    texts.find((each) => each.form === form && each.path === path && each.control !== "name"),
  );
}

/** Tells whether a field at or below this path has pending text. */
export function useHasPendingText(fullPath: string): boolean {
  const { form, path } = usePlace(fullPath);
  return usePendingTexts(({ texts }) =>
    texts.some((each) => each.form === form && isWithin(each.path, path)),
  );
}

/** Returns a control's pending text, and the functions that hold and release it. */
export function usePendingText(
  control: PendingText["control"],
  { path: fullPath, label, value }: { path: string; label: string; value: Json | undefined },
) {
  const { form, path, element } = usePlace(fullPath);
  const fresh = useId();
  const [id] = useState(
    () => pendingIn(form).find((each) => each.path === path && each.control === control)?.id ?? fresh,
  );
  const pending = usePendingTexts(({ texts }) => texts.find((each) => each.id === id));

  // The text follows a row that is moved, and a node that is renamed.
  useEffect(() => {
    if (pending && (pending.form !== form || pending.path !== path)) keep({ ...pending, form, path });
  }, [pending, form, path]);

  // It goes when its field is given another value or is removed, but not when the whole form leaves the screen.
  const root = useEffectEvent(() => element?.current);
  const written = stringify(value);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another value is what ends the text
  useEffect(() => {
    const around = root();
    return () => {
      if (around?.isConnected) discard(id);
    };
  }, [id, written]);

  return {
    pending,
    hold: (text: string, problem?: string) => keep({ id, form, path, control, label, text, problem }),
    release: () => discard(id),
  };
}

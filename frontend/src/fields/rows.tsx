import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { t } from "../shared/i18n";
import { Button } from "../shared/ui";
import { Remove } from "./parts";

/** Adds, moves and removes rows. Each keeps its React key as it moves, and so its focus and what is half typed. */
export function useRows<T>(rows: T[], onChange: (rows: T[]) => void) {
  const [keys, setKeys] = useState(() => rows.map((_row, index) => index));
  const holder = useRef<HTMLDivElement>(null);
  const next = keys.reduce((most, key) => Math.max(most, key + 1), 0);
  const keyed = rows.map((row, index) => ({ row, key: keys[index] ?? next + index }));

  function set(changed: typeof keyed) {
    setKeys(changed.map(({ key }) => key));
    onChange(changed.map(({ row }) => row));
  }

  function add(row: T) {
    flushSync(() => set([...keyed, { row, key: next + rows.length }]));
    focusIn([...(holder.current?.querySelectorAll(":scope > .item") ?? [])].at(-1));
  }

  function tools(index: number, name: string) {
    const mover = (to: number, icon: string, label: string) => (
      <Button
        className="quiet"
        icon={icon}
        label={label}
        aria-disabled={!keyed[to]}
        onClick={() =>
          keyed[to] && set(keyed.toSpliced(index, 1).toSpliced(to, 0, ...keyed.slice(index, index + 1)))
        }
      />
    );
    return (
      <>
        {rows.length > 1 && (
          <span className="movers">
            {mover(index - 1, "keyboard_arrow_up", t("Move {name} up", { name }))}
            {mover(index + 1, "keyboard_arrow_down", t("Move {name} down", { name }))}
          </span>
        )}
        <Remove name={name} onClick={() => set(keyed.toSpliced(index, 1))} />
      </>
    );
  }

  return { keyed, holder, add, tools };
}

/** Puts the cursor in the first thing there that can be filled in. */
export function focusIn(element: Element | null | undefined) {
  const controls = "input, textarea, select:not(.kind-choice *), [contenteditable]";
  (element?.querySelector<HTMLElement>(controls) ?? element?.querySelector("button"))?.focus();
}

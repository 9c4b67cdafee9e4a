import { save } from "./saving";
import { redo, undo } from "./store";

export function onShortcut(event: KeyboardEvent) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.defaultPrevented) return;
  const key = event.key.toLowerCase();
  const target = event.target as HTMLElement;
  const field = target.closest<HTMLElement>("input:not([type=checkbox]), textarea, [contenteditable=true]");
  if (key === "s") {
    event.preventDefault();
    // Some fields hand over their text only when they are left.
    field?.blur();
    field?.focus();
    save();
  } else if ((key === "z" || key === "y") && !field && !document.querySelector("dialog[open]")) {
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo)();
  }
}

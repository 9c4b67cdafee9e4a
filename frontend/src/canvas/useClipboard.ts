// Copy, cut and paste, by the page's keys and by buttons.
import { type RefObject, useEffect, useEffectEvent, useState } from "react";
import { listOf, objectOf, parse, stringify } from "../shared/json";
import type { Dsl } from "../shared/types";
import { copy } from "./clipboard";
import type { Port } from "./graph";
import type { Editor, Scene } from "./useEditor";

/** The storage key of the tab's last copy, which serves when a button is refused the system's clipboard. */
const KEPT = "copied-nodes";
const TYPED_IN = "input:not([type=checkbox], [type=radio]), textarea, [contenteditable=true], dialog";

/** The text of the nodes that were last cut on this page. */
let lastCut: string | undefined;

export type Clipboard = NonNullable<ReturnType<typeof useClipboard>>;

function nodesIn(text: string | null | undefined): Dsl | undefined {
  try {
    const value = objectOf(parse(text ?? ""));
    return listOf(value.nodes).length ? value : undefined;
  } catch {
    return undefined;
  }
}

function keep(text: string) {
  try {
    sessionStorage.setItem(KEPT, text);
  } catch {
    // It is over the tab's quota. An older copy must not be pasted in its place.
    sessionStorage.removeItem(KEPT);
  }
}

export function useClipboard(
  root: RefObject<HTMLElement | null>,
  { dsl, contract, selected }: Scene,
  editor: Editor | undefined,
  isOn: boolean,
) {
  const [copied, setCopied] = useState<{ dsl: Dsl; selected: string[] }>();

  function take(event: ClipboardEvent) {
    const text = stringify(copy(dsl, contract, selected), 2);
    event.clipboardData?.setData("text/plain", text);
    keep(text);
    setCopied({ dsl, selected });
    lastCut = editor && event.type === "cut" ? text : undefined;
    if (!lastCut) return;
    root.current?.focus();
    editor?.remove();
  }

  function put(text: string | null, port?: Port) {
    // Windows gives the text back with its own line endings.
    editor?.insert(nodesIn(text) ?? {}, port, text?.replaceAll("\r", "") === lastCut);
    root.current?.focus();
  }

  // These events go to the page's text selection, which need not be where the focus is.
  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    const focused = document.activeElement;
    const isOwn = root.current?.contains(focused);
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (event.type === "paste") {
      const isSearch = focused?.matches(".canvas-palette input") && nodesIn(text);
      if (!editor || (focused?.closest(TYPED_IN) && !isSearch)) return;
      put(text);
    } else {
      const isText = focused?.closest(TYPED_IN) || (!isOwn && getSelection()?.toString());
      if (isText || !selected.length) return;
      take(event);
    }
    event.preventDefault();
  });

  useEffect(() => {
    const listening = new AbortController();
    for (const name of isOn ? (["copy", "cut", "paste"] as const) : [])
      document.addEventListener(name, (event) => onClipboard(event), listening);
    return () => listening.abort();
  }, [isOn]);

  /** Runs a clipboard command. Unlike `navigator.clipboard`, this needs neither HTTPS nor a permission. */
  const command = (name: "copy" | "cut") => () => {
    root.current?.focus();
    document.execCommand(name);
  };

  async function paste(port?: Port) {
    const text = await navigator.clipboard?.readText().catch(() => "");
    put(nodesIn(text) ? text : sessionStorage.getItem(KEPT), port);
  }

  const isCopied = copied?.dsl === dsl && copied.selected === selected;
  return isOn ? { copy: command("copy"), cut: command("cut"), paste, isCopied } : undefined;
}

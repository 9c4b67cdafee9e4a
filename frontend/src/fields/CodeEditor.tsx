import { autocompletion, type CompletionSource, closeCompletion } from "@codemirror/autocomplete";
import { javascript, javascriptLanguage } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Annotation, EditorState, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import { useEffect, useEffectEvent, useRef } from "react";
import "./code.css";

/** Syntax colours from the page's own variables, which follow the light and dark themes. */
export const highlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, color: "var(--accent)" },
    { tag: [tags.string, tags.regexp], color: "var(--success)" },
    { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
    { tag: tags.propertyName, color: "var(--info)" },
    { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
    { tag: tags.invalid, color: "var(--error)" },
  ]),
);

const fromOutside = Annotation.define<boolean>();

interface Props {
  value: string;
  onChange?: (value: string) => void;
  language: "javascript" | "json";
  readOnly?: boolean;
  label: string;
  /** More completions for JavaScript. */
  complete?: CompletionSource;
}

/** Edits code, and grows with its text. Give `.code-editor` a height or a max-height, and it scrolls. */
export function CodeEditor({ value, onChange, language, readOnly = false, label, complete }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const current = useEffectEvent(() => value);
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const autocomplete: CompletionSource = useEffectEvent((context) => complete?.(context) ?? null);

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current as HTMLElement,
      doc: current(),
      extensions: [
        basicSetup,
        // Enter starts a new line, unless an arrow key has chosen a completion.
        autocompletion({ selectOnOpen: false }),
        highlighting,
        language === "json" ? json() : [javascript(), javascriptLanguage.data.of({ autocomplete })],
        EditorState.readOnly.of(readOnly),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) {
            changed(state.doc.toString());
          }
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [language, readOnly, label]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.eq(editor.state.toText(value))) return;
    closeCompletion(editor);
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
    });
  }, [value]);

  return <div className="code-editor" ref={parent} />;
}

// The controls that are a code editor.
import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { use, useState } from "react";
import { t } from "../shared/i18n";
import { type Json, parse, stringify } from "../shared/json";
import { Button, Dialog } from "../shared/ui";
import { CodeEditor } from "./CodeEditor";
import { type ControlProps, Form, type Suggestion } from "./form";
import { asText } from "./kinds";

function read(text: string): { value?: Json; problem?: string } {
  try {
    return { value: text.trim() ? parse(text) : undefined };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

export function JsonText({ id, label, path, value, onChange }: ControlProps) {
  const { readOnly, drafts } = use(Form);
  const [draft, setDraft] = useState(() => drafts?.get(path));
  const text = draft && draft.over === value ? draft.text : (stringify(value, 2) ?? "");
  const { problem } = read(text);

  function change(text: string) {
    const next = read(text);
    const typed = { text, over: next.problem ? value : next.value };
    setDraft(typed);
    if (next.problem) return void drafts?.set(path, typed);
    drafts?.delete(path);
    onChange(next.value, id);
  }

  return (
    <>
      <CodeEditor language="json" label={label} value={text} readOnly={readOnly} onChange={change} />
      {problem && (
        <p className="errorlist" role="alert">
          {t("This is not valid JSON yet, so the last valid value still counts. {cause}", { cause: problem })}
        </p>
      )}
    </>
  );
}

/** After `state.order.`, the keys of `order`. */
function completions(context: CompletionContext, variables: Suggestion[]): CompletionResult | null {
  const typed = context.matchBefore(/\bstate\.(?:[^\s.(){}+*/,;=<>!&|?:`'"-]+\.)*[\w\u0080-\uffff]*/);
  if (!typed) {
    const word = context.matchBefore(/(?<![.\w])\w+/);
    return word && { from: word.from, options: [{ label: "state", type: "variable" }] };
  }
  const end = typed.text.lastIndexOf(".") + 1;
  const parent = typed.text.slice("state.".length, end);
  const options = variables
    .filter(({ value }) => value.startsWith(parent) && !/[.[]/.test(value.slice(parent.length)))
    .map(({ value, note }) => ({ label: value.slice(parent.length), detail: note, type: "property" }));
  return { from: typed.from + end, options };
}

export function Script({ id, label, value, onChange, scope }: ControlProps) {
  const { readOnly, variables } = use(Form);
  const [large, setLarge] = useState(false);
  const editor = (
    <CodeEditor
      language="javascript"
      label={label}
      value={asText(value)}
      readOnly={readOnly}
      complete={(context) => completions(context, variables?.(scope) ?? [])}
      onChange={(text) => onChange(text || undefined, id)}
    />
  );
  return (
    <div className="script">
      {editor}
      <Button className="tool" icon="open_in_full" label={t("Enlarge")} onClick={() => setLarge(true)} />
      {large && (
        <Dialog title={label} wide onClose={() => setLarge(false)}>
          {editor}
        </Dialog>
      )}
    </div>
  );
}

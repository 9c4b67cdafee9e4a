// The controls that are a code editor.
import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { use, useState } from "react";
import { t } from "../shared/i18n";
import { type Json, stringify } from "../shared/json";
import { readJson } from "../shared/jsonText";
import { Button, Dialog } from "../shared/ui";
import { CodeEditor } from "./CodeEditor";
import { type ControlProps, Form, type Suggestion, useSpelling } from "./form";
import { asText } from "./kinds";
import { readTemplatedJson } from "./literals";
import { jsonProblem } from "./parts";
import { usePendingText } from "./pendingText";

export function JsonText({ id, label, path, value, onChange, templated }: ControlProps) {
  const { readOnly } = use(Form);
  const { pending, hold, release } = usePendingText("json", { path, label, value });
  const [spelled, spell] = useSpelling(value, stringify(value, 2) ?? "");

  function change(text: string) {
    let next: Json | undefined;
    try {
      if (text.trim()) next = templated ? readTemplatedJson(text) : readJson(text);
    } catch (error) {
      return hold(text, jsonProblem(error));
    }
    release();
    spell(text, next);
    onChange(next, id);
  }

  return (
    <>
      <CodeEditor
        language="json"
        label={label}
        value={pending?.text ?? spelled}
        readOnly={readOnly}
        onChange={change}
      />
      {pending && (
        <div className="errorlist held-text" role="alert">
          <span>{pending.problem}</span>
          <Button className="small" onClick={release}>
            {t("Discard this text")}
          </Button>
        </div>
      )}
    </>
  );
}

/** Returns the completions at the cursor: after `state.order.`, the keys of `order`. */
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

import { type Ref, useState } from "react";
import { CodeEditor } from "../fields/CodeEditor";
import { InputForm } from "../fields/InputForm";
import { api } from "../shared/api";
import { useAction } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import { listOf, objectOf } from "../shared/json";
import { Button, Failure } from "../shared/ui";
import {
  type Entered,
  labelOf,
  type PayloadField,
  type PayloadForm,
  placeOf,
  type Questions,
  spelled,
  textIn,
} from "./payload";
import "./trial.css";

interface Props {
  ref?: Ref<HTMLDivElement>;
  /** The form's name, under which its half-typed text is kept. */
  name: string;
  questions: Questions;
  entered: Entered;
  onChange: (change: Partial<Entered>) => void;
}

/** Edits the input of a run or a trial: its trigger's payload, and then its other variables. */
export function RunInput({ ref, name, ...props }: Props) {
  const { questions, entered, onChange } = props;
  const { payload, variables } = questions;
  const others = listOf(variables).filter(
    (each) => !payload?.fields.some(({ variable }) => variable === objectOf(each).key),
  );
  return (
    <>
      {payload?.fields.map((field) => (
        <PayloadText key={field.key} field={field} {...props} />
      ))}
      {payload?.lastRun && <LastPayload run={payload.lastRun} {...props} />}
      <InputForm
        {...{ ref, name }}
        variables={others}
        value={entered.input}
        onChange={(input) => onChange({ input })}
      />
    </>
  );
}

type PartProps = Pick<Props, "questions" | "entered" | "onChange">;

function PayloadText({ field, questions, entered, onChange }: PartProps & { field: PayloadField }) {
  const label = labelOf(field);
  const value = textIn(field, questions, entered);
  const type = (text: string) => onChange({ texts: { ...entered.texts, [placeOf(questions, field)]: text } });
  return (
    <div className="stack tight trial-payload">
      <p>
        <span className="form-label">{label}</span> <code className="muted">{field.variable}</code>
      </p>
      {field.isText ? (
        <textarea aria-label={label} rows={3} value={value} onChange={(event) => type(event.target.value)} />
      ) : (
        <CodeEditor language="json" label={label} value={value} onChange={type} />
      )}
    </div>
  );
}

/** Offers the payload of the last run that the trigger started, and the way back to what it replaced. */
function LastPayload({
  run,
  questions,
  entered,
  onChange,
}: PartProps & { run: NonNullable<PayloadForm["lastRun"]> }) {
  const loading = useAction();
  const [taken, setTaken] = useState<Record<"before" | "after", Entered["texts"]>>();
  async function take() {
    const input = await api.get("workflow/execution/input", { id: run.id });
    const texts = { ...entered.texts };
    for (const field of questions.payload?.fields ?? []) {
      const value = input[run.variables[field.key] ?? ""];
      if (value !== undefined) texts[placeOf(questions, field)] = spelled(field, value);
    }
    setTaken({ before: entered.texts, after: texts });
    onChange({ texts });
  }
  return (
    <>
      <div className="row">
        {taken?.after === entered.texts ? (
          <Button className="small" icon="undo" onClick={() => onChange({ texts: taken.before })}>
            {t("Put back what was here")}
          </Button>
        ) : (
          <Button className="small" icon="history" disabled={loading.busy} onClick={() => loading.run(take)}>
            {t("Use the last real one")}
          </Button>
        )}
        <a className="help" href={`/runs/${run.id}`} target="_blank" rel="noopener">
          {t("Run {id}, {time}", { id: run.id, time: formatTime(run.beginTime) })}
        </a>
      </div>
      <Failure error={loading.error} />
    </>
  );
}

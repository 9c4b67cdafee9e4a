import { useRef, useState } from "react";
import { CodeEditor } from "../fields/CodeEditor";
import { inputSchema, requireReadable } from "../fields/InputForm";
import { SchemaForm } from "../fields/SchemaForm";
import { useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Json } from "../shared/json";
import { readJson } from "../shared/jsonText";
import { ManifestCard } from "../shared/ManifestCard";
import type { TrialWait } from "../shared/types";
import { Button, Failure } from "../shared/ui";
import { answer } from "./store";

/** Answers the gate or the wait at which the trial has stopped. `more` others are open beside it. */
export function Answering({ wait, more }: { wait: TrialWait; more: number }) {
  const { kind, path, nodeName, message, manifest, approveVar, editable } = wait;
  const [edits, setEdits] = useState(editable);
  const [payload, setPayload] = useState("{}");
  const [forAll, setForAll] = useState(false);
  const form = useRef<HTMLDivElement>(null);
  const reading = useAction();
  const anyItem = path.replace(/\[\d+\]/g, "[*]");
  const key = forAll ? anyItem : path;
  const decide = async (approved: boolean) => {
    if (approved) requireReadable(form.current);
    // A field that was emptied is an edit too.
    const now = Object.entries(editable).map(
      ([name, was]) => [name, edits[name] ?? (typeof was === "string" ? "" : null)] as const,
    );
    const changed = now.filter(([name, value]) => approved && value !== editable[name]);
    answer(key, { [approveVar ?? "hitl_approved"]: approved, ...Object.fromEntries(changed) });
  };
  const variables = Object.entries(editable).map(([name, value]) => ({ key: name, type: typeOf(value) }));
  return (
    <section className="card stack trial-wait" aria-label={nodeName}>
      <div>
        <h3>
          {nodeName} {anyItem !== path && <code className="muted">{path}</code>}
        </h3>
        <p className="prose">{message}</p>
      </div>
      {variables.length > 0 && (
        <SchemaForm
          ref={form}
          schema={{ ...inputSchema(variables), additionalProperties: false }}
          value={edits}
          onChange={setEdits}
        />
      )}
      {kind === "event" && (
        <div className="stack tight">
          <span className="help">{t("The event's payload")}</span>
          <CodeEditor
            language="json"
            label={t("The event's payload")}
            value={payload}
            onChange={setPayload}
          />
        </div>
      )}
      <Failure error={reading.error} />
      {anyItem !== path && (
        <label className="choice">
          <input type="checkbox" checked={forAll} onChange={(event) => setForAll(event.target.checked)} />
          {t("The same for every item")}
        </label>
      )}
      <div className="row">
        {kind === "event" ? (
          <Button
            className="small primary"
            onClick={() => reading.run(async () => answer(key, readJson(payload)))}
          >
            {t("Send the event")}
          </Button>
        ) : (
          <>
            <Button className="small primary" onClick={() => reading.run(() => decide(true))}>
              {t("Approve")}
            </Button>
            <Button className="small danger" onClick={() => decide(false)}>
              {t("Reject")}
            </Button>
          </>
        )}
        {more > 0 && <span className="help">{t("{count} more after this", { count: more })}</span>}
      </div>
      <p className="help">
        {t("The trial then starts over with this answer, and repeats its reads and model calls.")}
      </p>
      {manifest && (
        <details>
          <summary className="help">{t("The manifest that this gate shows")}</summary>
          <ManifestCard manifest={manifest} />
        </details>
      )}
    </section>
  );
}

function typeOf(value: Json): string | null {
  if (value === null) return null;
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" ? "number" : typeof value;
}

import { type MouseEventHandler, type ReactNode, useState } from "react";
import { FindingText, keyOf, toneOf } from "../shared/findings";
import { t } from "../shared/i18n";
import type { JsonObject } from "../shared/json";
import type { Finding } from "../shared/types";
import { Button, Icon, WithCode } from "../shared/ui";
import { usePendingText } from "./pendingText";

/** Shows a schema's description. */
export function Help({ text, id }: { text?: string; id?: string }) {
  if (!text) return null;
  return (
    <p className="help" id={id}>
      <WithCode text={text.replace(/(?<!\n)\n(?!\n)/g, " ")} />
    </p>
  );
}

export function Findings({ findings }: { findings: Finding[] }) {
  return findings.map((each) => (
    <p key={keyOf(each)} className={`field-finding ${toneOf(each)}`}>
      <FindingText finding={each} />
    </p>
  ));
}

const RISKS: Record<string, [tone: string, label: string]> = {
  READ_ONLY: ["success", t("Only reads")],
  LOW: ["", t("Low risk")],
  MEDIUM: ["warning", t("Medium risk")],
  HIGH: ["error", t("High risk")],
  IRREVERSIBLE: ["error", t("Irreversible")],
};

export function Risk({ level }: { level: string }) {
  const [tone, label] = RISKS[level] ?? ["error", level];
  return <span className={`badge ${tone}`}>{label}</span>;
}

export function Add({ children, onClick }: { children: string; onClick: MouseEventHandler }) {
  return (
    <Button className="small quiet add" icon="add" onClick={onClick}>
      {children}
    </Button>
  );
}

export function Remove({ name, onClick }: { name: string; onClick: () => void }) {
  return (
    <Button className="quiet tool" icon="close" label={t("Remove {name}", { name })} onClick={onClick} />
  );
}

/** Shows a section that opens when it is `wanted`, and closes only by hand. */
export function Fold(props: { title: string; note?: string; wanted?: boolean; children: ReactNode }) {
  const [wasWanted, setWasWanted] = useState(props.wanted);
  if (props.wanted && !wasWanted) setWasWanted(true);
  return (
    <details className="fold" open={wasWanted}>
      <summary>
        <Icon name="chevron_right" />
        {props.title}
        {props.note && <span className="badge primary">{props.note}</span>}
      </summary>
      <div className="fields">{props.children}</div>
    </details>
  );
}

interface NameProps {
  id?: string;
  label: string;
  path?: string;
  value: string;
  placeholder?: string;
  /** Returns the reason why the text cannot be the name. */
  fault?: (text: string) => string | undefined;
  onChange: (name: string) => void;
}

/** Returns the reason why the text cannot be a new key of this object. */
export function keyFault(object: JsonObject, text: string): string | undefined {
  if (!text) return t("Give this field a name, or remove it.");
  return Object.hasOwn(object, text) ? t("This name is taken.") : undefined;
}

/**
 * Edits a name that others refer to. It applies on Enter or on blur, so they never follow a half-typed name.
 */
export function NameInput({ id, label, path = label, value, placeholder, fault, onChange }: NameProps) {
  const { pending, hold, release } = usePendingText("name", { path, label, value });
  const text = pending?.text ?? value;
  const faultOf = (name: string) => (name && name === value ? undefined : fault?.(name));
  function settle() {
    const problem = faultOf(text);
    if (problem) return hold(text, problem);
    release();
    if (text !== value) onChange(text);
  }
  return (
    <div className="name-input">
      <input
        id={id}
        aria-label={label}
        aria-invalid={Boolean(pending?.problem)}
        autoComplete="off"
        spellCheck={false}
        placeholder={placeholder}
        value={text}
        onChange={({ target }) => hold(target.value, faultOf(target.value))}
        onBlur={settle}
        onKeyDown={(event) => {
          if (event.key === "Escape") release();
          if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
          event.preventDefault();
          settle();
        }}
      />
      {pending?.problem && (
        <p className="errorlist" role="alert">
          {pending.problem}
        </p>
      )}
    </div>
  );
}

/** Shows under a control how its text is read, with a button for the other reading. */
export function Note(props: { children?: string; action: string; onAction: () => void }) {
  return (
    <p className="help field-note">
      {props.children}{" "}
      <button type="button" onClick={props.onAction}>
        {props.action}
      </button>
    </p>
  );
}

export function jsonProblem(error: unknown): string {
  return t("This is not valid JSON. {cause}", { cause: (error as Error).message });
}

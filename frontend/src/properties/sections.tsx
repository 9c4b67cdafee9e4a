// What the node's panel and the workflow's have in common.
import type { ReactNode } from "react";
import { useDesigner } from "../designer/store";
import { Field } from "../fields/Field";
import { Fields, type FieldsProps } from "../fields/Fields";
import type { Slot } from "../fields/form";
import { t } from "../shared/i18n";
import { isObject } from "../shared/json";
import type { Finding } from "../shared/types";
import { Button, Icon } from "../shared/ui";

export function Section({ title, children }: { title?: string; children: ReactNode }) {
  return (
    <section className="properties-section fields" aria-label={title}>
      {title && <h3>{title}</h3>}
      {children}
    </section>
  );
}

/** The props for an object's fields. It is written only once it has a key, and removed with its last. */
export function fieldsOf(slot: Slot): FieldsProps {
  return {
    ...slot,
    value: isObject(slot.value) ? slot.value : {},
    onChange: (next, typing) => slot.onChange(Object.keys(next).length ? next : undefined, typing),
  };
}

/** An object's fields without a heading; or, where it is no object, whatever it is. */
export function Inline({ elsewhere, ...slot }: Slot & { elsewhere?: string[] }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  return <Fields {...fieldsOf(slot)} elsewhere={elsewhere} />;
}

/** One line until it is opened, so that findings which come and go don't move the field that is typed in. */
export function FindingList(props: { findings: Finding[]; onAccept?: (rule: string) => void }) {
  const { findings, onAccept } = props;
  const isChecked = useDesigner((state) => state.verdict !== undefined);
  const [first] = findings;
  if (!first) {
    return (
      <p className="properties-findings message">
        <Icon name={isChecked ? "check" : "more_horiz"} />
        {isChecked ? t("No findings here.") : t("Not checked yet.")}
      </p>
    );
  }
  return (
    <details className="properties-findings">
      <summary className={`message ${first.severity.toLowerCase()}`}>
        <strong>{t("Findings: {count}", { count: findings.length })}</strong>
        <span>{first.message}</span>
        <Icon name="expand_more" />
      </summary>
      <ul aria-label={t("Findings here")}>
        {findings.map(({ rule, path, message, fix, severity }) => (
          <li key={rule + path + message} className={`message ${severity.toLowerCase()}`}>
            <Icon name={severity === "ERROR" ? "error" : "warning"} />
            <div>
              <p>{message}</p>
              {!message.includes(fix) && <p className="fix">{fix}</p>}
              {severity === "WARNING" && onAccept && (
                <Button className="small" onClick={() => onAccept(rule)}>
                  {t("Accept this warning")}
                </Button>
              )}
            </div>
          </li>
        ))}
      </ul>
    </details>
  );
}

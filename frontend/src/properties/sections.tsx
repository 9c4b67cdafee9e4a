// The sections that the node's panel and the workflow's panel share.

import type { ReactNode } from "react";
import { isBlankCanvas, useDesigner } from "../designer/store";
import { Field } from "../fields/Field";
import { Fields, type FieldsProps } from "../fields/Fields";
import type { Slot } from "../fields/form";
import { FindingText, keyOf, toneOf } from "../shared/findings";
import { t } from "../shared/i18n";
import { isObject, objectOf } from "../shared/json";
import type { Finding } from "../shared/types";
import { Button, Icon, WithCode } from "../shared/ui";

export function Section({ title, children }: { title?: string; children: ReactNode }) {
  return (
    <section className="properties-section fields" aria-label={title}>
      {title && <h3>{title}</h3>}
      {children}
    </section>
  );
}

/**
 * Returns the props for an object's fields. The object is written once it has a key, and removed with its
 * last.
 */
export function fieldsOf(slot: Slot): FieldsProps {
  return {
    ...slot,
    value: objectOf(slot.value),
    onChange: (next, typing) => slot.onChange(Object.keys(next).length ? next : undefined, typing),
  };
}

/** Shows an object's fields without a heading, or an ordinary field if the value is no object. */
export function Inline({ elsewhere, ...slot }: Slot & { elsewhere?: string[] }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  return <Fields {...fieldsOf(slot)} elsewhere={elsewhere} />;
}

/**
 * Lists findings, folded to one line so that their coming and going doesn't move the field that is typed in.
 */
export function FindingList(props: { findings: Finding[]; onAccept?: (rule: string) => void }) {
  const { findings, onAccept } = props;
  const verdict = useDesigner((state) => state.verdict);
  const isBlank = useDesigner(isBlankCanvas);
  const [first] = findings;
  if (!first) {
    // Some rules cannot see past a broken node.
    const isChecked = verdict && (verdict.passed || !verdict.manifest.degraded);
    const pending = verdict ? t("Checked fully once the other errors are mended.") : t("Not checked yet.");
    return (
      <p className="properties-findings message">
        <Icon name={isChecked ? "check" : "more_horiz"} />
        {isChecked ? t("No findings here.") : pending}
      </p>
    );
  }
  return (
    <details className="properties-findings">
      <summary className={`message ${isBlank ? "" : toneOf(first)}`}>
        <strong>{t("Findings: {count}", { count: findings.length })}</strong>
        <span>
          <WithCode text={first.message} />
        </span>
        <Icon name="expand_more" />
      </summary>
      <ul aria-label={t("Findings here")}>
        {findings.map((finding) => (
          <li key={keyOf(finding)} className={`message ${toneOf(finding)}`}>
            <Icon name={toneOf(finding)} />
            <div>
              <p>
                <FindingText finding={finding} />
              </p>
              {finding.severity === "WARNING" && onAccept && (
                <Button className="small" onClick={() => onAccept(finding.rule)}>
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

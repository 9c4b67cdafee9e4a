import { t } from "../shared/i18n";
import type { ControlProps } from "./form";
import { asText } from "./kinds";
import { TextBox } from "./TextBox";

/** Edits a cron expression, and offers the usual schedules to start from. */
export function Cron({ id, label, schema, value, onChange }: ControlProps) {
  const usual = Object.entries(schema["x-labels"] ?? {});
  const text = asText(value);
  return (
    <div className="cron">
      <TextBox id={id} label={label} text={text} mono onText={(next) => onChange(next || undefined, id)} />
      <select
        aria-label={t("Usual schedules")}
        className="unset"
        value=""
        onChange={({ target }) => onChange(target.value)}
      >
        <option value="" hidden>
          {t("Usual schedules")}
        </option>
        {usual.map(([expression, words]) => (
          <option key={expression} value={expression}>
            {words}
          </option>
        ))}
      </select>
    </div>
  );
}

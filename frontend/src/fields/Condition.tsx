import { type ReactNode, use } from "react";
import { type Json, objectOf } from "../shared/json";
import { Field } from "./Field";
import { Fields, slotOf } from "./Fields";
import { Form, type Slot } from "./form";
import { asText, isBlank, isTemplate, LOOKS } from "./kinds";
import { literalOf } from "./literals";
import { Findings } from "./parts";
import { withKey } from "./schema";

/** Returns the operand in the shape that the next operator needs. */
function reshaped(value: Json | undefined, was?: string, need?: string): Json | undefined {
  if (need === "none") return undefined;
  if (need === was || isTemplate(value)) return value;
  const [first = "", second = ""] = Array.isArray(value) ? value : [value];
  if (need === "text") return isBlank(first) ? undefined : asText(first);
  if (need === "pair") return [first, second];
  if (need === "list") return Array.isArray(value) ? value : [first];
  if (was === "text" && typeof value === "string") return literalOf(value) ?? value;
  return was === "pair" || was === "list" ? first : value;
}

export function Condition({ tools, ...slot }: Slot & { tools: ReactNode }) {
  const { findings = [], variables } = use(Form);
  const around = { ...slot, value: objectOf(slot.value) };
  const [subjectKey = "", operatorKey = "", operandKey = ""] = Object.keys(slot.schema.properties ?? {});
  const operator = slotOf(around, operatorKey);
  const operand = slotOf(around, operandKey);
  const needOf = (op: Json | undefined) => operator.schema["x-operands"]?.[String(op).toLowerCase()];
  const need = needOf(operator.value);
  const subject = slotOf(around, subjectKey);
  // What is known to be text is compared with text.
  const isText = variables?.(slot.scope).some(
    ({ value, note }) => value === subject.value && note === LOOKS.string.label,
  );
  const isOrdered = need === "pair" || need === "number";
  const prefer = isOrdered ? "number" : need === "text" || isText ? "string" : undefined;

  function setOperator(op: Json | undefined) {
    const changed = withKey(around.value, operatorKey, op);
    slot.onChange(withKey(changed, operandKey, reshaped(operand.value, need, needOf(op))));
  }

  return (
    <fieldset className="item boxed condition" aria-label={slot.label} data-path={slot.path}>
      <Field {...subject} row={{ tools }} />
      <div className={typeof operand.value === "object" && operand.value ? "" : "beside"}>
        <Field {...operator} onChange={setOperator} row={{}} />
        {(need !== "none" || !isBlank(operand.value)) && (
          <Field
            key={need}
            {...operand}
            schema={{ ...operand.schema, "x-zoned": need !== "text" }}
            prefer={prefer}
            alternatives={need === "list"}
            row={{}}
          />
        )}
      </div>
      <Fields {...around} elsewhere={[subjectKey, operatorKey, operandKey]} />
      <Findings findings={findings.filter((each) => each.path === slot.path)} />
    </fieldset>
  );
}

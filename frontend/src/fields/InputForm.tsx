import { isObject, type Json, type JsonObject } from "../shared/json";
import { SchemaForm } from "./SchemaForm";

interface Props {
  /** A definition's `variables`, as they are written. */
  variables: Json | undefined;
  value: JsonObject;
  onChange: (value: JsonObject) => void;
}

/** The form for a run's input. */
export function InputForm({ variables, value, onChange }: Props) {
  const declared = (Array.isArray(variables) ? variables : []).filter(isObject);
  const properties = Object.fromEntries(declared.map((each) => [String(each.key), each]));
  return <SchemaForm schema={{ type: "object", properties }} value={value} onChange={onChange} />;
}

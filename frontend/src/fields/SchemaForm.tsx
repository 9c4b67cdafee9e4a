import { type Ref, useId, useImperativeHandle, useMemo, useRef } from "react";
import type { JsonObject } from "../shared/json";
import { Fields } from "./Fields";
import { type Change, Form } from "./form";
import { resolve } from "./schema";

interface Props {
  ref?: Ref<HTMLDivElement>;
  /** A form with a name gets its half-typed text back when it is shown again. */
  name?: string;
  /** A JSON Schema of an object. Without `properties`, the user names the keys. */
  schema: JsonObject;
  value: JsonObject;
  onChange: Change<JsonObject>;
}

export function SchemaForm({ ref, name, schema, value, onChange }: Props) {
  const resolved = useMemo(() => resolve(schema), [schema]);
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  useImperativeHandle(ref, () => element.current as HTMLDivElement, []);
  return (
    <Form value={{ home: { name: name ?? id, base: "", element }, zoned: true }}>
      <div className="fields" ref={element}>
        <Fields schema={resolved} value={value} onChange={onChange} path="" />
      </div>
    </Form>
  );
}

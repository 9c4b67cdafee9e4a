import { type Ref, useMemo } from "react";
import type { JsonObject } from "../shared/json";
import { Fields } from "./Fields";
import type { Change } from "./form";
import { resolve } from "./schema";

interface Props {
  ref?: Ref<HTMLDivElement>;
  /** A JSON Schema of an object. Without `properties`, the user names the keys. */
  schema: JsonObject;
  value: JsonObject;
  onChange: Change<JsonObject>;
}

export function SchemaForm({ ref, schema, value, onChange }: Props) {
  const resolved = useMemo(() => resolve(schema), [schema]);
  return (
    <div className="fields" ref={ref}>
      <Fields schema={resolved} value={value} onChange={onChange} path="" />
    </div>
  );
}

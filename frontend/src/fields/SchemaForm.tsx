import { useMemo } from "react";
import type { JsonObject } from "../shared/json";
import { Fields } from "./Fields";
import type { Change } from "./form";
import { resolve } from "./schema";

interface Props {
  /** A JSON Schema of an object. Without `properties`, the user names the keys. */
  schema: JsonObject;
  value: JsonObject;
  onChange: Change<JsonObject>;
}

export function SchemaForm({ schema, value, onChange }: Props) {
  const resolved = useMemo(() => resolve(schema), [schema]);
  return (
    <div className="fields">
      <Fields schema={resolved} value={value} onChange={onChange} path="" />
    </div>
  );
}

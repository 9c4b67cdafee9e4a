import { edit, useDesigner } from "../designer/store";
import { SchemaForm } from "../fields/SchemaForm";

export function Properties() {
  const dsl = useDesigner((state) => state.dsl);
  return <SchemaForm schema={{}} value={dsl} onChange={(next) => edit(() => next, "properties")} />;
}

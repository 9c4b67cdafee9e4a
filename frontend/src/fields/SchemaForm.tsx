import { useState } from "react";
import { t } from "../shared/i18n";
import { isObject, type JsonObject, parse, stringify } from "../shared/json";
import { CodeEditor } from "./CodeEditor";

export function SchemaForm(props: {
  schema: JsonObject;
  value: JsonObject;
  onChange: (value: JsonObject) => void;
}) {
  const [text, setText] = useState(() => stringify(props.value, 2));
  function change(next: string) {
    setText(next);
    try {
      const value = parse(next);
      if (isObject(value)) props.onChange(value);
    } catch {
      // Half typed.
    }
  }
  return <CodeEditor language="json" label={t("Value")} value={text} onChange={change} />;
}

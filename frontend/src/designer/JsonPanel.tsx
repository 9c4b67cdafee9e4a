import { useMemo } from "react";
import { CodeEditor } from "../fields/CodeEditor";
import { FileButton } from "../shared/FileButton";
import { useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import { stringify } from "../shared/json";
import { readDsl, readFile } from "../shared/jsonText";
import { Button, Failure } from "../shared/ui";
import { edit, isEditable, useDesigner } from "./store";

export function JsonPanel() {
  const state = useDesigner();
  const { definition, dsl, json } = state;
  const importing = useAction();
  const tidy = useMemo(() => stringify(dsl, 2), [dsl]);
  // Typed text keeps its own layout until something else changes the definition. Broken text stays even then.
  const text = json && (json.error || json.of === dsl) ? json.text : tidy;
  return (
    <div className="designer-sheet designer-json">
      <header className="row">
        <h2>JSON</h2>
        <span className="end" />
        {isEditable(state) && (
          <FileButton className="small" onFile={(file) => importing.run(() => importFile(file))}>
            {t("Import")}
          </FileButton>
        )}
        <Button className="small" icon="download" onClick={() => download(`${definition.code}.json`, text)}>
          {t("Export")}
        </Button>
      </header>
      <Failure error={importing.error} onDismiss={importing.dismiss} />
      <CodeEditor
        label={t("The definition as JSON")}
        language="json"
        value={text}
        readOnly={!isEditable(state)}
        onChange={(typed) => apply(typed, "json")}
      />
      {json?.error && (
        <div className="message error failure" role="alert">
          <span>
            {json.error}{" "}
            {json.of === dsl
              ? t("The canvas shows the last text that could be read.")
              : t("Once mended, this text replaces what you have since changed elsewhere.")}
          </span>
          <Button className="small" onClick={() => useDesigner.setState({ json: undefined })}>
            {t("Discard this text")}
          </Button>
        </div>
      )}
    </div>
  );
}

/** Replaces the definition with a file's. Undo restores the canvas, but not text that never reached it. */
async function importFile(file: File) {
  const { text } = await readFile(file);
  if (useDesigner.getState().json?.error) {
    throw new Error(t("The file would replace the text below. Mend or discard that text first."));
  }
  apply(text);
}

function apply(text: string, typing?: string) {
  const { dsl, json } = useDesigner.getState();
  try {
    const read = readDsl(text);
    edit(() => read, typing);
    useDesigner.setState({ json: { text, of: read } });
  } catch (error) {
    useDesigner.setState({
      json: { text, of: json?.error ? json.of : dsl, error: (error as Error).message },
    });
  }
}

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text.trimEnd(), "\n"], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

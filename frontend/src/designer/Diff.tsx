import { json } from "@codemirror/lang-json";
import { unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import { useEffect, useRef } from "react";
import { highlighting } from "../fields/CodeEditor";
import { t } from "../shared/i18n";
import { isObject, stringify } from "../shared/json";
import type { Dsl } from "../shared/types";

interface Side {
  label: string;
  dsl: Dsl;
}

/**
 * Shows the differences between two definitions. Positions are left out, or one tidying would bury the real
 * changes.
 */
export function Diff({ before, after }: { before: Side; after: Side }) {
  const parent = useRef<HTMLDivElement>(null);
  const [original, doc] = [textOf(before.dsl), textOf(after.dsl)];
  useEffect(() => {
    if (!parent.current) return;
    const view = new EditorView({
      parent: parent.current,
      doc,
      extensions: [
        lineNumbers(),
        json(),
        highlighting,
        EditorView.lineWrapping,
        EditorState.readOnly.of(true),
        EditorState.phrases.of({ "$ unchanged lines": t("$ unchanged lines") }),
        EditorView.contentAttributes.of({ "aria-label": t("Differences") }),
        unifiedMergeView({
          original,
          mergeControls: false,
          collapseUnchanged: { margin: 4 },
          diffConfig: { scanLimit: 20_000, timeout: 1000 },
        }),
      ],
    });
    return () => view.destroy();
  }, [original, doc]);
  if (original === doc)
    return <p className="message">{t("They are the same, apart from where nodes stand.")}</p>;
  return (
    <div className="stack tight">
      <p className="row">
        <span className="badge error">− {before.label}</span>
        <span className="badge success">+ {after.label}</span>
      </p>
      <div className="code-editor designer-diff" ref={parent} />
    </div>
  );
}

function textOf(dsl: Dsl): string {
  if (!Array.isArray(dsl.nodes)) return stringify(dsl, 2);
  const nodes = dsl.nodes.map((node) => (isObject(node) ? { ...node, position: undefined } : node));
  return stringify({ ...dsl, nodes }, 2);
}

import { useState } from "react";
import { readGraph } from "../canvas/graph";
import { FindingText, keyOf, toneOf } from "../shared/findings";
import { t } from "../shared/i18n";
import type { Finding } from "../shared/types";
import { Button, Failure, Icon, Loading } from "../shared/ui";
import { isBlankCanvas, reveal, useDesigner } from "./store";
import type { ValidationLoad } from "./validation";

const AT_ONCE = 100;

/** Shows the count of findings in the toolbar. A check that failed is neither a pass nor a finding. */
export function FindingCount(props: { checking: ValidationLoad; expanded: boolean; onClick: () => void }) {
  const { data, error, loading } = props.checking;
  const isBlank = useDesigner(isBlankCanvas);
  const count = data ? data.errors.length + data.warnings.length : 0;
  let [tone, icon, words] = ["success", "check_circle", t("No findings")];
  if (error) [tone, icon, words] = ["warning", "help", t("Not checked")];
  else if (!data) [tone, icon, words] = ["", "pending", t("Checking…")];
  else if (isBlank) [tone, icon, words] = ["", "pending", t("No nodes yet")];
  else if (count) {
    tone = icon = data.errors.length ? "error" : "warning";
    words = count === 1 ? t("1 finding") : t("{count} findings", { count });
  }
  return (
    <Button
      className={`small quiet designer-verdict ${tone}`}
      icon={icon}
      aria-expanded={props.expanded}
      aria-busy={loading}
      onClick={props.onClick}
    >
      {words}
    </Button>
  );
}

export function Findings({ checking: { data, error, reload } }: { checking: ValidationLoad }) {
  if (error) return <Failure error={error} onRetry={reload} />;
  if (!data) return <Loading />;
  const findings = [...data.errors, ...data.warnings];
  if (!findings.length) return <p className="muted">{t("Nothing stands in the way of publishing.")}</p>;
  return <FindingList findings={findings} onChoose={reveal} />;
}

export function FindingList(props: { findings: Finding[]; onChoose: (finding: Finding) => void }) {
  const { nodes } = useDesigner((state) => readGraph(state.dsl, state.contract));
  const [shown, setShown] = useState(AT_ONCE);
  return (
    <ul className="designer-findings">
      {props.findings.slice(0, shown).map((finding) => (
        <li key={keyOf(finding)}>
          <button type="button" className={toneOf(finding)} onClick={() => props.onChoose(finding)}>
            <Icon name={toneOf(finding)} />
            <span>
              <strong>{nodes.get(finding.nodeId ?? "")?.label ?? t("The workflow")}</strong>{" "}
              <FindingText finding={finding} />
            </span>
            <span className="badge">{finding.severity === "ERROR" ? t("Error") : t("Warning")}</span>
          </button>
        </li>
      ))}
      {props.findings.length > shown && (
        <li>
          <Button className="small quiet" onClick={() => setShown(shown + AT_ONCE)}>
            {t("Show more")}
          </Button>
        </li>
      )}
    </ul>
  );
}

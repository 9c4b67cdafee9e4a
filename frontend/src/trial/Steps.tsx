import { useState } from "react";
import { readGraph } from "../canvas/graph";
import { useDesigner } from "../designer/store";
import { StepDetail } from "../run/StepDetail";
import { t } from "../shared/i18n";
import { formatDuration, lookOf, STATUSES } from "../shared/status";
import type { TrialStep } from "../shared/types";
import { Button, Icon } from "../shared/ui";
import { Fold } from "./Fold";
import { isOwn } from "./marks";
import { pin, useTrial } from "./store";

const AT_ONCE = 20;

/** Lists the trial's steps: all of them, or those of the node that is selected on the canvas. */
export function Steps({ steps }: { steps: TrialStep[] }) {
  const selected = useDesigner((state) => state.selected);
  const [shown, setShown] = useState(AT_ONCE);
  const chosen = steps.filter((step) => selected.includes(step.nodeId) && isOwn(step));
  const listed = chosen.length ? chosen : steps;
  return (
    <Fold title={t("Steps")} count={steps.length} open>
      <div className="steps">
        <ol>
          {listed.slice(0, shown).map((step) => (
            <Line key={`${step.id} ${chosen.length === 1}`} step={step} alone={chosen.length === 1} />
          ))}
        </ol>
        <div className="row" hidden={listed.length <= shown && listed === steps}>
          {listed.length > shown && (
            <Button className="small" onClick={() => setShown(shown * 4)}>
              {t("Show more")}
            </Button>
          )}
          {listed !== steps && (
            <Button className="small" onClick={() => useDesigner.setState({ selected: [] })}>
              {t("Show all steps")}
            </Button>
          )}
        </div>
      </div>
    </Fold>
  );
}

function Line({ step, alone }: { step: TrialStep; alone: boolean }) {
  const [open, setOpen] = useState(alone);
  const pinned = useTrial((trial) => Object.hasOwn(trial.pinned, step.path));
  const node = useDesigner((state) => readGraph(state.dsl, state.contract).nodes.get(step.nodeId));
  // Once the trial is at rest, a block that is still open waits for one of its members.
  const resting = useTrial((trial) => !trial.control && step.status === "RUNNING");
  const { label, tone, icon } = resting ? STATUSES.INTERRUPTED : lookOf(step);
  const gave = step.status === "SUCCESS" && (step.route || Object.keys(step.output ?? {}).length > 0);
  return (
    <li className="step">
      <button type="button" className="step-line" aria-expanded={open} onClick={() => setOpen(!open)}>
        <span className={`run-status ${tone}`} role="img" aria-label={label}>
          <Icon name={icon} />
        </span>
        <span className="step-name">
          <strong>{step.nodeName}</strong> {step.path !== step.nodeId && <code>{step.path}</code>}
        </span>
        {(step.pinned || step.simulated) && (
          <span className="badge">{step.pinned ? t("Pinned") : t("Simulated")}</span>
        )}
        {step.durationMs !== null && <span className="help">{formatDuration(step.durationMs)}</span>}
        <Icon name={open ? "expand_less" : "expand_more"} />
      </button>
      {open && <StepDetail step={step} />}
      {open && gave && (
        <Button
          className="small trial-pin"
          icon="push_pin"
          disabled={pinned}
          onClick={() => pin(step, isOwn(step) ? node : undefined)}
        >
          {pinned ? t("Pinned") : t("Pin this output")}
        </Button>
      )}
    </li>
  );
}

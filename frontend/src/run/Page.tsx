import { useMemo, useRef } from "react";
import { Canvas } from "../canvas/Canvas";
import { Boundary } from "../shared/Boundary";
import { t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import { isBusy } from "../shared/status";
import type { Progress } from "../shared/types";
import { Button, Failure, Icon, Loading } from "../shared/ui";
import { Cause, LeftInPlace, Stops } from "./Ending";
import { Header } from "./Header";
import { useProgress } from "./live";
import { calledBy, type Drawing, locate, marksOf, placeIn, placeOf, stepsAt } from "./places";
import { Queue } from "./Queue";
import { useQueryString } from "./queryString";
import { State, Writes } from "./Results";
import { Steps } from "./Steps";
import { Waits } from "./Waits";
import "./run.css";

type Props = Component<"RunPageProps">;

const TABS = { steps: t("Steps"), state: t("State"), receipt: t("Receipt") };

export function Page(props: Props) {
  const { progress, lost, refusal } = useProgress(props.id);
  return (
    <div className="run">
      {progress && <Header execution={progress.execution} may={props.may} />}
      <Failure error={refusal} />
      {lost && !refusal && (
        <p className="run-note run-lost" role="alert">
          <Icon name="cloud_off" />
          {t("The connection is lost, so this may be out of date. Reconnecting…")}
        </p>
      )}
      {progress ? <Body {...props} progress={progress} /> : !refusal && <Loading />}
    </div>
  );
}

function Body({ id, definitions, contract, may, progress }: Props & { progress: Progress }) {
  const [view, setView] = useQueryString<"tab" | "node" | "step">();
  const panel = useRef<HTMLElement>(null);
  const { restricted, cancelled, status } = progress.execution;
  const tabs = restricted ? { steps: TABS.steps } : TABS;
  const tab = !restricted && (view.tab === "state" || view.tab === "receipt") ? view.tab : "steps";
  const { trail, drawing, node } = locate(
    view.step ? placeOf(view.step) : (view.node ?? ""),
    definitions,
    contract,
  );
  const place = node && placeIn(drawing, contract, node.id);
  const marks = useMemo(() => marksOf(progress, drawing.within), [progress, drawing.within]);
  const nodeId = node?.id;
  const selected = useMemo(() => (nodeId ? [nodeId] : []), [nodeId]);

  const open = ({ within }: Pick<Drawing, "within">) => setView({ node: within && `${within}/` });
  const select = (ids: string[]) => {
    const chosen = ids.at(-1);
    if (chosen !== nodeId) chosen ? setView({ node: placeIn(drawing, contract, chosen) }) : open(drawing);
  };
  const show = (step: string) => {
    setView({ step });
    panel.current?.focus();
  };
  const opens = (type: string) => contract.nodes.some((each) => each.type === type && each.hasInnerSteps);
  const filter = view.step ? { path: view.step } : { place: place ?? drawing.within };
  const tally = progress.nodes.find((each) => each.place === place);
  const reached = !node || tally;

  return (
    <>
      <Stops progress={progress} onShow={show} />
      <Cause progress={progress} may={may} onShow={show} />
      <LeftInPlace progress={progress} onShow={show} />
      <Queue progress={progress} />
      <Waits progress={progress} may={may} onShow={show} />
      <div className="run-body">
        <div className="run-canvas">
          {trail.length > 1 && (
            <nav className="run-trail" aria-label={t("Sub-workflows")}>
              {trail.map((each) => (
                <button
                  key={each.within}
                  type="button"
                  aria-current={each === drawing}
                  onClick={() => open(each)}
                >
                  {each.label || progress.execution.workflowName}
                </button>
              ))}
            </nav>
          )}
          <Boundary key={drawing.within}>
            <Canvas
              dsl={drawing.dsl}
              contract={contract}
              marks={marks}
              selected={selected}
              onSelect={select}
            />
          </Boundary>
        </div>
        <section className="run-panel" ref={panel} tabIndex={-1} aria-label={t("Details of the run")}>
          <nav className="tabs" aria-label={t("Details of the run")}>
            {Object.entries(tabs).map(([name, label]) => (
              <a
                key={name}
                href={`?tab=${name}`}
                aria-current={name === tab || undefined}
                onClick={(event) => {
                  event.preventDefault();
                  setView({ ...view, tab: name });
                }}
              >
                {label}
              </a>
            ))}
          </nav>
          <div className="stack run-tab" key={`${tab} ${filter.path} ${filter.place}`}>
            {tab === "state" && <State progress={progress} />}
            {tab === "receipt" && <Writes progress={progress} />}
            {tab === "steps" && (
              <>
                {node || view.step ? (
                  <div className="run-node">
                    <Icon name={node?.type?.icon ?? "flag"} />
                    <div>
                      <h2>{node?.label ?? view.step}</h2>
                      <p className="help">{node?.type?.title}</p>
                    </div>
                    {view.step && tally && stepsAt(tally) > 1 && (
                      <Button className="small" onClick={() => setView({ node: place })}>
                        {t("All its steps")}
                      </Button>
                    )}
                    {place && calledBy(node, definitions) && (
                      <Button className="small" onClick={() => open({ within: place })}>
                        {t("Look inside")}
                      </Button>
                    )}
                    <Button
                      className="small quiet"
                      icon="close"
                      label={t("Show all steps")}
                      onClick={() => open(drawing)}
                    />
                  </div>
                ) : (
                  <p className="help">
                    {t("In the order in which they ended. Select a node to see only its steps.")}
                  </p>
                )}
                {restricted && (
                  <p className="help">
                    {t("You see this run's progress. Its values are for its user to read.")}
                  </p>
                )}
                <Steps
                  run={{
                    executionId: id,
                    version: progress.seq,
                    restricted,
                    cancelled,
                    resting: !isBusy(status),
                    opens,
                  }}
                  filter={filter}
                  empty={
                    reached
                      ? t("A step appears here once it has ended or begun to wait.")
                      : t("The run has not come to this node.")
                  }
                />
              </>
            )}
          </div>
        </section>
      </div>
    </>
  );
}

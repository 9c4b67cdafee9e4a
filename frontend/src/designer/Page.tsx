import { useEffect, useMemo, useState } from "react";
import { Canvas } from "../canvas/Canvas";
import { Boundary } from "../shared/Boundary";
import { t } from "../shared/i18n";
import type { Component } from "../shared/openapi";
import type { PickLists } from "../shared/types";
import { Button } from "../shared/ui";
import { RunDialog } from "../trial/RunDialog";
import { Conflict } from "./Conflict";
import { FindingCount, Findings } from "./Findings";
import { askBeforeLeaving } from "./leavePage";
import { Notices } from "./Notices";
import { Panels } from "./Panels";
import { Publish } from "./Publish";
import { presetsOf, usePickLists } from "./pickLists";
import { onShortcut } from "./shortcuts";
import { edit, isEditable, open, reveal, useDesigner } from "./store";
import { useStoredVersionPolling } from "./storedVersion";
import { Toolbar } from "./Toolbar";
import { useValidation, type ValidationLoad } from "./validation";
import "./designer.css";

export function Page(props: Component<"DesignerPageProps">) {
  useState(() => open(props.definition, props.contract, props.may));
  const checking = useValidation();
  const names = usePickLists();
  useStoredVersionPolling();
  const definition = useDesigner((state) => state.definition);
  const [dialog, setDialog] = useState<"publish" | "run">();
  const [listed, setListed] = useState(false);
  const close = () => setDialog(undefined);

  useEffect(() => {
    const control = new AbortController();
    addEventListener("keydown", onShortcut, control);
    addEventListener("beforeunload", askBeforeLeaving, control);
    return () => control.abort();
  }, []);
  useEffect(() => {
    document.title = `${definition.name} | Agent Platform`;
  }, [definition.name]);

  return (
    <div className="designer">
      <Toolbar onOpen={setDialog}>
        <FindingCount checking={checking} expanded={listed} onClick={() => setListed(!listed)} />
      </Toolbar>
      <Notices />
      <div className="designer-body">
        <div className="designer-stage">
          <div className="designer-canvas">
            <Boundary>
              <Drawing catalog={names.data} />
            </Boundary>
          </div>
          {listed && <Drawer checking={checking} onClose={() => setListed(false)} />}
        </div>
        <Panels checking={checking} names={names} />
      </div>
      <Conflict />
      {dialog === "publish" && (
        <Publish
          onClose={close}
          onRun={() => setDialog("run")}
          onFinding={(finding) => {
            close();
            setListed(true);
            reveal(finding);
          }}
        />
      )}
      {dialog === "run" && (
        <RunDialog definition={definition} planned={!props.may.includes("query")} onClose={close} />
      )}
    </div>
  );
}

function Drawing({ catalog }: { catalog?: PickLists }) {
  const state = useDesigner();
  const { dsl, contract, selected, verdict, marks: tried } = state;
  const marks = useMemo(() => {
    const all = new Map(Object.entries(tried));
    for (const finding of [...(verdict?.errors ?? []), ...(verdict?.warnings ?? [])]) {
      if (!finding.nodeId) continue;
      const mark = all.get(finding.nodeId);
      all.set(finding.nodeId, { ...mark, findings: [...(mark?.findings ?? []), finding] });
    }
    return Object.fromEntries(all);
  }, [tried, verdict]);
  const presets = useMemo(() => presetsOf(contract, catalog), [contract, catalog]);
  const onEdit = isEditable(state) ? edit : undefined;
  return (
    <Canvas
      {...{ dsl, contract, marks, selected, presets, onEdit }}
      copyable
      onSelect={select}
      onStartClick={showTrigger}
    />
  );
}

const showTrigger = () => reveal({ nodeId: null, path: "trigger.type" });

/** Selects nodes and opens their properties, unless the trial or the JSON panel is open. */
function select(selected: string[]) {
  useDesigner.setState(({ panel }) => ({
    selected,
    panel: selected.length === 1 && panel !== "try" && panel !== "json" ? "properties" : panel,
  }));
}

function Drawer({ checking, onClose }: { checking: ValidationLoad; onClose: () => void }) {
  return (
    <section className="designer-drawer" aria-label={t("Findings")}>
      <header className="row">
        <h2>{t("Findings")}</h2>
        <Button className="small quiet end" icon="close" label={t("Close")} onClick={onClose} />
      </header>
      <Findings checking={checking} />
    </section>
  );
}

import { useState } from "react";
import { Canvas } from "../canvas/Canvas";
import { Properties } from "../properties/Properties";
import { api } from "../shared/api";
import { Boundary } from "../shared/Boundary";
import { t } from "../shared/i18n";
import type { Contract, Definition } from "../shared/types";
import { Button } from "../shared/ui";
import { edit, isEditable, isUnsaved, open, redo, undo, useDesigner } from "./store";
import "./designer.css";

export function Page(props: { definition: Definition; contract: Contract; may: string[] }) {
  useState(() => open(props.definition, props.contract, props.may));
  const state = useDesigner();
  const { definition, dsl, contract, marks, selected } = state;
  const save = async () => {
    const body = { id: definition.id, revision: definition.revision, dsl };
    useDesigner.setState({ definition: await api.put<Definition>("workflow-def/update", body) });
  };
  return (
    <div className="designer">
      <header className="designer-bar">
        <h1>{definition.name}</h1>
        <Button className="small quiet end" icon="undo" label={t("Undo edit")} onClick={undo} />
        <Button className="small quiet" icon="redo" label={t("Redo edit")} onClick={redo} />
        <Button className="small" disabled={!isUnsaved(state)} onClick={save}>
          {t("Save")}
        </Button>
      </header>
      <div className="designer-body">
        <div className="designer-stage">
          <div className="designer-canvas">
            <Boundary>
              <Canvas
                dsl={dsl}
                contract={contract}
                marks={marks}
                selected={selected}
                onSelect={(selected) => useDesigner.setState({ selected })}
                onEdit={isEditable(state) ? edit : undefined}
              />
            </Boundary>
          </div>
        </div>
        <section className="designer-panel">
          <Boundary>
            <Properties />
          </Boundary>
        </section>
      </div>
    </div>
  );
}

import { readGraph, routesOf } from "../canvas/graph";
import { useDesigner } from "../designer/store";
import { CodeEditor } from "../fields/CodeEditor";
import { t } from "../shared/i18n";
import { stringify } from "../shared/json";
import { Button } from "../shared/ui";
import { Fold } from "./Fold";
import { type MockKind, setMock, useTrial } from "./store";

/** Edits the answers and mocked outputs that the next trial takes. */
export function Mocks() {
  const { nodes } = useDesigner((state) => readGraph(state.dsl, state.contract));
  const answers = Object.keys(useTrial((trial) => trial.answers));
  const pinned = Object.keys(useTrial((trial) => trial.pinned));
  const nameOf = (place: string) => nodes.get(place.split("/").at(-1) ?? "")?.label ?? place;
  const pinByHand = (id: string) => {
    const node = nodes.get(id);
    if (node) setMock("pinned", id, stringify(routesOf(node)[0] ?? {}));
  };
  return (
    <>
      <Fold title={t("Answers")} count={answers.length} open={answers.length > 0}>
        {!answers.length && (
          <p className="help">{t("A trial stops at each gate and asks you. Your answers are kept here.")}</p>
        )}
        {answers.map((key) => (
          <Entry key={key} kind="answers" place={key} name={nameOf(key)} />
        ))}
      </Fold>
      <Fold title={t("Pinned outputs")} count={pinned.length} open={pinned.length > 0}>
        <p className="help">
          {t("A pinned node doesn't run: this value stands in for it. Pin one from a step, or here.")}
        </p>
        {pinned.map((key) => (
          <Entry key={key} kind="pinned" place={key} name={nameOf(key)} />
        ))}
        <select aria-label={t("Pin a node")} value="" onChange={(event) => pinByHand(event.target.value)}>
          <option value="">{t("Pin a node")}</option>
          {[...nodes.values()]
            .filter(({ id }) => !pinned.includes(id))
            .map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
        </select>
      </Fold>
    </>
  );
}

function Entry({ kind, place, name }: { kind: MockKind; place: string; name: string }) {
  const text = useTrial((trial) => trial[kind][place] ?? "");
  return (
    <div className="trial-kind">
      <div className="row">
        <strong>{name}</strong>
        {place.includes("/") && <code className="muted">{place}</code>}
        <Button
          className="small quiet end"
          icon="delete"
          label={t("Remove {name}", { name })}
          onClick={() => setMock(kind, place)}
        />
      </div>
      <CodeEditor
        language="json"
        label={name}
        value={text}
        onChange={(typed) => setMock(kind, place, typed)}
      />
    </div>
  );
}

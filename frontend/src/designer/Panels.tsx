import { Properties } from "../properties/Properties";
import { Boundary } from "../shared/Boundary";
import { t } from "../shared/i18n";
import { ManifestCard } from "../shared/ManifestCard";
import { Empty, Failure, Icon, isRepeat, Loading } from "../shared/ui";
import { Trial } from "../trial/Trial";
import { Describe } from "./Describe";
import { JsonPanel } from "./JsonPanel";
import type { Names } from "./pickLists";
import { isBlankCanvas, useDesigner } from "./store";
import { Versions } from "./Versions";
import type { ValidationLoad } from "./validation";

/** Shows the side panel and its tabs. Pressing the open tab gives the canvas the whole width. */
export function Panels({ checking, names }: { checking: ValidationLoad; names: Names }) {
  const panel = useDesigner((state) => state.panel);
  const may = useDesigner((state) => state.may);
  const broken = useDesigner((state) => Boolean(state.json?.error));
  const mayRevise = may.includes("plan") && (may.includes("update") || !may.includes("query"));
  const tabs = [
    { name: "properties", icon: "tune", title: t("Properties") },
    { name: "impact", icon: "fact_check", title: t("Impact") },
    may.includes("run") && { name: "try", icon: "science", title: t("Trial") },
    { name: "json", icon: broken ? "error" : "data_object", title: "JSON" },
    may.includes("query") && { name: "versions", icon: "history", title: t("Versions") },
    mayRevise && { name: "describe", icon: "auto_awesome", title: t("Describe a change") },
  ].filter((tab) => tab !== false);
  return (
    <>
      <section
        className="designer-panel"
        data-panel={panel}
        hidden={!panel}
        aria-label={tabs.find((tab) => tab.name === panel)?.title}
      >
        <Boundary key={panel}>
          {panel === "properties" && <Properties names={names} />}
          {panel === "impact" && <Impact checking={checking} />}
          {panel === "try" && <Trial />}
          {panel === "json" && <JsonPanel />}
          {panel === "versions" && <Versions />}
        </Boundary>
        {/* It stays mounted, so that planning goes on behind another panel. */}
        <div hidden={panel !== "describe"}>{mayRevise && <Describe />}</div>
      </section>
      <nav className="designer-tabs" aria-label={t("Panels")}>
        {tabs.map(({ name, icon, title }) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === panel}
            onClick={(click) =>
              isRepeat(click) || useDesigner.setState({ panel: name === panel ? undefined : name })
            }
          >
            <Icon name={icon} />
            {title}
          </button>
        ))}
      </nav>
    </>
  );
}

function Impact({ checking: { data, error, loading, reload } }: { checking: ValidationLoad }) {
  const empty = useDesigner(isBlankCanvas);
  return (
    <div className="designer-sheet" aria-busy={loading}>
      <header>
        <h2>{t("Impact")}</h2>
        <p className="help">{t("What a run would change, worked out as you edit.")}</p>
      </header>
      <Failure error={error} onRetry={reload} />
      {empty && <Empty icon="fact_check" title={t("It has no nodes yet. Add one from the palette.")} />}
      {!empty && !error && (data ? <ManifestCard manifest={data.manifest} /> : <Loading />)}
    </div>
  );
}

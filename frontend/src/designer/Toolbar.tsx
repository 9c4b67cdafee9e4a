import type { ReactNode } from "react";
import { useUnappliedTexts } from "../properties/unappliedText";
import { VersionBadge } from "../shared/definitions";
import { t } from "../shared/i18n";
import { Button, Icon } from "../shared/ui";
import { begin } from "../trial/store";
import { save, useSaving } from "./saving";
import { isEditable, isUnsaved, redo, undo, useDesigner } from "./store";
import { useStoredVersion } from "./storedVersion";

export function Toolbar(props: { onOpen: (dialog: "publish" | "run") => void; children: ReactNode }) {
  const state = useDesigner();
  const { definition, dsl, may, past, future } = state;
  const name = isUnsaved(state) && typeof dsl.name === "string" && dsl.name ? dsl.name : definition.name;
  const published = definition.status === "PUBLISHED";
  // Without `query` one is here as the author of a planned version, whose routes publish and run it.
  const author = !may.includes("query");
  return (
    <header className="designer-bar">
      {!author && (
        <a className="button small quiet square" href="/designer/" aria-label={t("All workflows")}>
          <Icon name="arrow_back" />
        </a>
      )}
      <h1 title={name}>{name}</h1>
      <VersionBadge {...definition} />
      {isEditable(state) && <SaveStatus />}
      <span className="end" />
      {isEditable(state) && (
        <>
          <Button
            className="small quiet"
            repeats
            icon="undo"
            label={t("Undo edit")}
            disabled={!past.length}
            onClick={undo}
          />
          <Button
            className="small quiet"
            repeats
            icon="redo"
            label={t("Redo edit")}
            disabled={!future.length}
            onClick={redo}
          />
        </>
      )}
      {props.children}
      <hr />
      {isEditable(state) && (
        <Button className="small" aria-keyshortcuts="Control+S" title="Ctrl+S" onClick={save}>
          {t("Save")}
        </Button>
      )}
      {may.includes("run") && (
        <Button className="small designer-try" icon="science" onClick={begin}>
          {t("Try")}
        </Button>
      )}
      {!published && (author || may.includes("publish")) && (
        <Button className="small primary" icon="rocket_launch" onClick={() => props.onOpen("publish")}>
          {t("Publish")}
        </Button>
      )}
      {published && (author || may.includes("run")) && (
        <Button className="small primary" icon="play_arrow" onClick={() => props.onOpen("run")}>
          {t("Run")}
        </Button>
      )}
    </header>
  );
}

function SaveStatus() {
  const state = useDesigner();
  const busy = useSaving((saving) => saving.busy);
  const { theirs, deleted } = useStoredVersion();
  const held = useUnappliedTexts(state).length > 0 || state.json?.error;
  let trouble: string | undefined;
  if (deleted) trouble = t("Deleted elsewhere");
  else if (theirs) trouble = theirs.status === "DRAFT" ? t("Changed elsewhere") : t("Published elsewhere");
  else if (held || isUnsaved(state)) trouble = t("Unsaved changes");
  return (
    <span className={`designer-saved ${trouble ? "unsaved" : ""}`} role="status">
      {busy ? t("Saving…") : (trouble ?? t("Saved"))}
    </span>
  );
}

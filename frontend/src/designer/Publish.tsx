import { useState } from "react";
import { panelOf } from "../properties/Trigger";
import { api, hasCode } from "../shared/api";
import { useAction, useLoad } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import { ManifestCard, PlanChanged } from "../shared/ManifestCard";
import type { Finding } from "../shared/types";
import { Button, Dialog, Failure, Loading } from "../shared/ui";
import { FindingList } from "./Findings";
import { holdsWork } from "./leavePage";
import { save } from "./saving";
import { isUnsaved, noteVersion, useDesigner } from "./store";
import { loadStoredVersion, useStoredVersion } from "./storedVersion";
import { hasUnappliedText } from "./UnappliedTexts";
import { check } from "./validation";

interface Props {
  onClose: () => void;
  onRun: () => void;
  onFinding: (finding: Finding) => void;
}

export function Publish({ onClose, onRun, onFinding }: Props) {
  const definition = useDesigner((state) => state.definition);
  const publishing = useAction();
  const [changed, setChanged] = useState(false);
  const [overtaken, setOvertaken] = useState(false);
  const checked = useLoad(async (signal) => {
    if (!(await save())) {
      // The page itself shows why a save failed.
      if ((holdsWork() && !changed) || !loadTheirDraft()) return void onClose();
      setOvertaken(true);
    }
    return check(true, signal);
  }, []);
  if (definition.status === "PUBLISHED") return <Published onClose={onClose} onRun={onRun} />;

  const verdict = checked.loading || checked.error ? undefined : checked.data;
  const planHash = verdict?.manifest.planHash;
  const confirm = () =>
    planHash &&
    publishing.run(async () => {
      try {
        await publish(planHash);
      } catch (error) {
        if (!hasCode(error, "PLAN_CHANGED")) throw error;
        setChanged(true);
        checked.reload();
      }
    });
  return (
    <Dialog
      wide
      title={t("Publish version {version}", { version: definition.version })}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{t("Keep editing")}</Button>
          {verdict?.passed !== false && (
            <Button className="primary" disabled={!planHash || publishing.busy} onClick={confirm}>
              {t("Confirm and publish")}
            </Button>
          )}
        </>
      }
    >
      {checked.loading && <Loading />}
      <Failure error={checked.error} onRetry={checked.reload} />
      <Failure error={publishing.error} />
      {overtaken && (
        <p className="message warning">
          {t("Someone else has saved this draft since. This, and the canvas, now show theirs.")}
        </p>
      )}
      {changed && <PlanChanged />}
      {verdict && !verdict.passed && (
        <p className="message error">
          {t("It cannot be published yet. Choose an error to go to its place.")}
        </p>
      )}
      {verdict?.passed && <ManifestCard manifest={verdict.manifest} />}
      {verdict && <FindingList findings={[...verdict.errors, ...verdict.warnings]} onChoose={onFinding} />}
    </Dialog>
  );
}

async function publish(planHash: string) {
  const { definition, may } = useDesigner.getState();
  if (may.includes("query")) {
    noteVersion(await api.post("workflow-def/publish", undefined, { id: definition.id, planHash }));
  } else {
    await api.post("planner/publish-workflow", undefined, { code: definition.code, planHash });
    noteVersion({ status: "PUBLISHED", effective: true });
  }
}

/**
 * Loads someone else's draft, which is what gets published, if there are no unsaved edits. Returns whether it
 * did.
 */
function loadTheirDraft(): boolean {
  const { theirs } = useStoredVersion.getState();
  if (theirs?.status !== "DRAFT" || isUnsaved(useDesigner.getState()) || hasUnappliedText()) return false;
  loadStoredVersion(theirs);
  return true;
}

function Published({ onClose, onRun }: Omit<Props, "onFinding">) {
  const { definition, may } = useDesigner();
  const switching = useAction();
  const { id, version, effective, triggerType, triggerKey, triggerNextFireAt } = definition;
  const Listening = panelOf(triggerType)?.Listening;
  const makePrimary = async () => noteVersion(await api.post("workflow-def/set-primary", undefined, { id }));
  return (
    <Dialog
      title={t("Version {version} is published", { version })}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{t("Done")}</Button>
          {(may.includes("run") || !may.includes("query")) && (
            <Button className="primary" icon="play_arrow" data-autofocus onClick={onRun}>
              {t("Run it now")}
            </Button>
          )}
        </>
      }
    >
      {effective ? (
        <p className="message success">{t("New runs of this workflow use this version.")}</p>
      ) : (
        <div className="message warning failure">
          <span>{t("New runs still use another version, which is primary or higher.")}</span>
          <Button className="small" disabled={switching.busy} onClick={() => switching.run(makePrimary)}>
            {t("Make primary")}
          </Button>
        </div>
      )}
      {!effective && <Failure error={switching.error} />}
      {effective && Listening && <Listening triggerKey={triggerKey ?? ""} />}
      {triggerNextFireAt && <p>{t("Next start: {time}", { time: formatTime(triggerNextFireAt) })}</p>}
    </Dialog>
  );
}

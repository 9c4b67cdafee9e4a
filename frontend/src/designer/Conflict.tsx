import { useAction } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import { Button, Dialog } from "../shared/ui";
import { Diff } from "./Diff";
import { saveAsNewDraft } from "./leavePage";
import { overwrite } from "./saving";
import { useDesigner } from "./store";
import { loadStoredVersion, useStoredVersion } from "./storedVersion";
import { Refusal } from "./UnappliedTexts";

export function Conflict() {
  const { theirs, comparing } = useStoredVersion();
  const dsl = useDesigner((state) => state.dsl);
  const mayCopy = useDesigner((state) => state.may.includes("create"));
  const copying = useAction();
  if (!theirs || !comparing) return null;
  const draft = theirs.status === "DRAFT";
  return (
    <Dialog
      wide
      title={draft ? t("Someone else has saved this draft") : t("Someone else has published this version")}
      onClose={() => useStoredVersion.setState({ comparing: false })}
      footer={
        <>
          <Button onClick={() => loadStoredVersion(theirs)}>{t("Take theirs")}</Button>
          {draft && (
            <Button className="danger" onClick={() => overwrite(theirs)}>
              {t("Overwrite theirs")}
            </Button>
          )}
          {mayCopy && (
            <Button className="primary" disabled={copying.busy} onClick={() => copying.run(saveAsNewDraft)}>
              {t("Save as a new draft")}
            </Button>
          )}
        </>
      }
    >
      <p>
        {t("It changed on {time}, after you opened it. What you have here is kept until you choose.", {
          time: formatTime(theirs.updateTime),
        })}
      </p>
      <Refusal error={copying.error} />
      <Diff before={{ label: t("Theirs"), dsl: theirs.dsl }} after={{ label: t("Yours"), dsl }} />
    </Dialog>
  );
}

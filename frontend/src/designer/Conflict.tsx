import { useAction } from "../shared/hooks";
import { formatTime, t } from "../shared/i18n";
import { Button, Dialog, Failure } from "../shared/ui";
import { Diff } from "./Diff";
import { overwrite, saveAsNewDraft, take, useSaving } from "./saving";
import { useDesigner } from "./store";

export function Conflict() {
  const theirs = useSaving((saving) => saving.theirs);
  const dsl = useDesigner((state) => state.dsl);
  const mayCopy = useDesigner((state) => state.may.includes("create"));
  const copying = useAction();
  if (!theirs) return null;
  const draft = theirs.status === "DRAFT";
  return (
    <Dialog
      wide
      title={draft ? t("Someone else has saved this draft") : t("Someone else has published this version")}
      onClose={() => useSaving.setState({ theirs: undefined })}
      footer={
        <>
          <Button onClick={() => take(theirs)}>{t("Take theirs")}</Button>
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
        {t("It changed on {time}, after you opened it. Your edits are still here, and not yet saved.", {
          time: formatTime(theirs.updateTime),
        })}
      </p>
      <Failure error={copying.error} />
      <Diff before={{ label: t("Theirs"), dsl: theirs.dsl }} after={{ label: t("Yours"), dsl }} />
    </Dialog>
  );
}

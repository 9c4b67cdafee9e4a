import { isCutOff } from "../shared/api";
import { useConnection } from "../shared/connection";
import { useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import { Button, Icon, LogIn } from "../shared/ui";
import { saveAsNewDraft } from "./leavePage";
import { save, useSaving } from "./saving";
import { isEditable, useDesigner } from "./store";
import { useStoredVersion } from "./storedVersion";
import { Refusal } from "./UnappliedTexts";

/** Shows the lines under the toolbar: what went wrong, and why this version cannot be edited. */
export function Notices() {
  const state = useDesigner();
  const { lost, loggedOut } = useConnection();
  const { theirs, deleted } = useStoredVersion();
  const error = useSaving((saving) => saving.error);
  const copying = useAction();
  const pending = isCutOff(error);
  const mayCopy = state.may.includes("create") && state.may.includes("update");
  const copy = (label: string) =>
    mayCopy && (
      <Button
        className="small end"
        icon="edit"
        disabled={copying.busy}
        onClick={() => copying.run(saveAsNewDraft)}
      >
        {label}
      </Button>
    );
  const reason = {
    DRAFT: t(
      "You may read this draft. Editing it needs the permissions to see workflows and to edit drafts.",
    ),
    PUBLISHED: t("A published version never changes."),
    DISABLED: t("This version is disabled, and doesn't run."),
  }[state.definition.status];
  return (
    <div className="designer-notices">
      {lost && (
        <p className="message warning row" role="alert">
          <Icon name="cloud_off" />
          {pending
            ? t("The connection is lost. Your edits will be saved as soon as it is back.")
            : t("The connection is lost. Your edits are kept here until it is back.")}
        </p>
      )}
      {loggedOut && !lost && (
        <div className="message warning failure" role="alert">
          <span>
            {pending
              ? t("You have been logged out. Log in again in another tab, and your edits will be saved.")
              : t(
                  "You have been logged out. Your edits are kept here while you log in again in another tab.",
                )}
          </span>
          <LogIn />
        </div>
      )}
      {deleted && (
        <div className="message error row" role="alert">
          {isEditable(state)
            ? t("This draft has been deleted. Your edits are still here.")
            : t("This version has been deleted.")}
          {copy(t("Save as a new draft"))}
        </div>
      )}
      {theirs && (
        <div className="message warning row" role="alert">
          {theirs.status === "DRAFT"
            ? t("This draft has been changed elsewhere. What you see here is not what is stored.")
            : t("This version has been published elsewhere. What you see here is not what was published.")}
          <Button className="small end" onClick={() => useStoredVersion.setState({ comparing: true })}>
            {t("Compare and choose")}
          </Button>
        </div>
      )}
      {!pending && (
        <Refusal error={error} onRetry={save} onDismiss={() => useSaving.setState({ error: undefined })} />
      )}
      <Refusal error={copying.error} onDismiss={copying.dismiss} />
      {!isEditable(state) && !deleted && (
        <div className="message row">
          <Icon name="lock" />
          {reason}
          {copy(t("Edit as a new draft"))}
        </div>
      )}
    </div>
  );
}

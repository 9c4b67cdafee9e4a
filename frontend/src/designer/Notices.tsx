import { hasCode } from "../shared/api";
import { useConnection } from "../shared/connection";
import { useAction } from "../shared/hooks";
import { t } from "../shared/i18n";
import { Button, Failure, Icon } from "../shared/ui";
import { save, saveAsNewDraft, useSaving } from "./saving";
import { isEditable, useDesigner } from "./store";

/** The lines under the toolbar: what went wrong, and why this version cannot be edited. */
export function Notices() {
  const state = useDesigner();
  const lost = useConnection((connection) => connection.lost);
  const error = useSaving((saving) => saving.error);
  const copying = useAction();
  const pending = hasCode(error, "OFFLINE");
  const gone = hasCode(error, "WORKFLOW_DEF_NOT_FOUND");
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
      {gone && (
        <div className="message error row" role="alert">
          {t("This draft has been deleted. Your edits are still here.")}
          {copy(t("Save as a new draft"))}
        </div>
      )}
      {!pending && !gone && (
        <Failure error={error} onRetry={save} onDismiss={() => useSaving.setState({ error: undefined })} />
      )}
      <Failure error={copying.error} onDismiss={copying.dismiss} />
      {!isEditable(state) && (
        <div className="message row">
          <Icon name="lock" />
          {reason}
          {copy(t("Edit as a new draft"))}
        </div>
      )}
    </div>
  );
}

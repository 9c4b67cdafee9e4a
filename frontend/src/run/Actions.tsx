// Retrying and cancelling a run.
import { useState } from "react";
import { api, hasCode } from "../shared/api";
import { useAction, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import { ManifestCard } from "../shared/ManifestCard";
import type { Progress } from "../shared/types";
import { Button, Dialog, Failure, Loading } from "../shared/ui";
import "./actions.css";

/**
 * Retries a run, and returns whether it went ahead. It doesn't if the plan is no longer the one that the hash
 * names.
 */
async function retry(executionId: number, planHash: string | null): Promise<boolean> {
  try {
    await api.post("workflow/retry", { executionId, planHash });
    return true;
  } catch (error) {
    if (hasCode(error, "PLAN_CHANGED")) return false;
    throw error;
  }
}

export function Retry({ progress: { execution, planHash } }: { progress: Progress }) {
  const [changed, setChanged] = useState(false);
  const action = useAction();
  const start = () => action.run(async () => setChanged(!(await retry(execution.id, planHash))));
  return (
    <>
      <Button className="small primary" icon="replay" disabled={action.busy} onClick={start}>
        {execution.status === "FAILED" ? t("Retry from this step") : t("Retry the undo")}
      </Button>
      <Failure error={action.error} onDismiss={action.dismiss} />
      {changed && <NewPlan id={execution.id} onClose={() => setChanged(false)} />}
    </>
  );
}

function NewPlan({ id, onClose }: { id: number; onClose: () => void }) {
  const manifest = useLoad((signal) => api.get("workflow/execution/manifest", { id }, signal), [id]);
  const action = useAction();
  const planHash = !manifest.loading && manifest.data?.planHash;
  const confirm = async () => {
    if (planHash && (await retry(id, planHash))) return onClose();
    manifest.reload();
    throw new Error(t("It has changed once more, so nothing was retried. Read the manifest again."));
  };
  return (
    <Dialog
      wide
      title={t("The plan has changed")}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{t("Not now")}</Button>
          <Button className="primary" disabled={!planHash || action.busy} onClick={() => action.run(confirm)}>
            {t("Confirm and retry")}
          </Button>
        </>
      }
    >
      <p>
        {t(
          "A form, table, interface, custom tool or approval process that this run uses has been edited since it began. This is the whole workflow's manifest as it stands now. Steps that have finished do not run again.",
        )}
      </p>
      <Failure error={action.error} />
      <Failure error={manifest.error} onRetry={manifest.reload} />
      {manifest.data ? <ManifestCard manifest={manifest.data} /> : manifest.loading && <Loading />}
    </Dialog>
  );
}

export function CancelDialog({ id, failed, onClose }: { id: number; failed: boolean; onClose: () => void }) {
  const [options, setOptions] = useState({ compensate: false, reason: "" });
  const { compensate, reason } = options;
  const action = useAction();
  const cancel = async () => {
    await api.post("workflow/cancel", { reason }, { executionId: id, compensate });
    onClose();
  };
  return (
    <Dialog
      title={t("Cancel this run?")}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{failed ? t("Not now") : t("Let it go on")}</Button>
          <Button className="danger" disabled={action.busy} onClick={() => action.run(cancel)}>
            {compensate ? t("Cancel and undo") : t("Cancel the run")}
          </Button>
        </>
      }
    >
      <p>
        {failed
          ? t("This ends the failed run for good: it can no longer be retried.")
          : t("No later step starts, and open gates close. A cancelled run cannot go on again.")}
      </p>
      <CancelOptions value={options} onChange={setOptions} />
      <Failure error={action.error} />
    </Dialog>
  );
}

type Options = { compensate: boolean; reason: string };

/** Asks whether a cancel is to undo the changes of its run, or of `many`, and for its reason. */
export function CancelOptions(props: { many?: boolean; value: Options; onChange: (value: Options) => void }) {
  const { many, value, onChange } = props;
  const choice = (compensate: boolean, label: string, help: string) => (
    <label className="run-choice">
      <input
        type="radio"
        name="compensate"
        checked={value.compensate === compensate}
        onChange={() => onChange({ ...value, compensate })}
      />
      <strong>{label}</strong> <span className="help">{help}</span>
    </label>
  );
  return (
    <>
      {many
        ? choice(false, t("Keep their changes"), t("What they have written so far stays as it is."))
        : choice(false, t("Keep its changes"), t("What it has written so far stays as it is."))}
      {choice(
        true,
        many ? t("Undo their changes") : t("Undo its changes"),
        t("Steps that have an undo are undone, newest first. The others' changes stay."),
      )}
      <label className="field">
        {t("Reason")}
        <textarea
          rows={2}
          value={value.reason}
          onChange={(event) => onChange({ ...value, reason: event.target.value })}
        />
        <span className="help">{t("Shown with the run, and to its user in their inbox.")}</span>
      </label>
    </>
  );
}

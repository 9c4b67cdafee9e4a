import { useRef, useState } from "react";
import { create } from "zustand";
import { requireReadable } from "../fields/InputForm";
import { api, hasCode, isInDoubt } from "../shared/api";
import { sendOnce } from "../shared/definitions";
import { goTo, useAction, useAskBeforeLeaving, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import { ManifestCard, PlanChanged } from "../shared/ManifestCard";
import type { Manifest, Version } from "../shared/types";
import { Button, Dialog, Failure, Loading } from "../shared/ui";
import {
  type Entered,
  loadPayloadForm,
  NOTHING_ENTERED,
  type Questions,
  readInput,
  shownTexts,
} from "./payload";
import { RunInput } from "./RunInput";

export type Runnable = Pick<Version, "id" | "code" | "name" | "version">;

interface Props {
  definition: Runnable;
  /** Use the planner's routes, by which the author of a planned version runs it once. */
  planned?: boolean;
  onClose: () => void;
}

interface Plan extends Questions {
  manifest: Manifest;
  executionId?: number | null;
}

/** The entered input by definition id. It outlives the dialog, which a slip of the hand may close. */
const useEntered = create<Record<number, Entered>>(() => ({}));

/** Starts a real run of this version, with the hash of the manifest that it shows. */
export function RunDialog({ definition, planned, onClose }: Props) {
  const { id, code, name, version } = definition;
  const entered = useEntered((all) => all[id] ?? NOTHING_ENTERED);
  const enter = (change: Partial<Entered>) =>
    useEntered.setState((all) => ({ [id]: { ...(all[id] ?? NOTHING_ENTERED), ...change } }));
  const [changed, setChanged] = useState(false);
  const form = useRef<HTMLDivElement>(null);
  const starting = useAction();
  useAskBeforeLeaving(entered !== NOTHING_ENTERED && !starting.busy);
  const plan = useLoad(
    (signal) =>
      planned ? loadPlanned(definition, signal) : api.get("workflow/start-form", { code, version }, signal),
    [id],
  );
  const { manifest, executionId } = plan.data ?? {};

  async function start(shown: Plan) {
    requireReadable(form.current);
    const { planHash } = shown.manifest;
    if (!planHash) return;
    const input = readInput(shown, entered);
    // A schedule's example moves with the clock, and a second attempt must repeat the first.
    enter({ texts: shownTexts(shown, entered) });
    try {
      const execution = await (planned
        ? api.post("planner/confirm", { defId: id, planHash, input })
        : sendOnce(["run", id, input], (idempotencyKey) =>
            api.post("workflow/run", { code, version, input, planHash, idempotencyKey }),
          ));
      await goTo(`/runs/${execution.id}`);
    } catch (error) {
      if (!hasCode(error, "PLAN_CHANGED")) throw error;
      setChanged(true);
      plan.reload();
    }
  }

  const ready = manifest?.planHash && !plan.loading && !plan.error && !executionId;
  const inDoubt = isInDoubt(starting.error);
  return (
    <Dialog
      wide
      title={t("Run {name}, version {version}", { name, version })}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>{t("Cancel")}</Button>
          <Button
            className="primary"
            icon="play_arrow"
            disabled={!ready || starting.busy}
            onClick={() => starting.run(async () => plan.data && start(plan.data))}
          >
            {t("Confirm and run")}
          </Button>
        </>
      }
    >
      <Failure error={plan.error} onRetry={plan.reload} />
      <Failure error={starting.error} />
      {inDoubt && (
        <p className="message warning">
          {t("The run may have started. Confirm again: you get that run if it did, and never a second one.")}
        </p>
      )}
      {changed && <PlanChanged />}
      {executionId && (
        <p className="message info">
          {t("This version has been confirmed already. To run it again, ask the assistant.")}{" "}
          <a href={`/runs/${executionId}`}>{t("Open that run")}</a>
        </p>
      )}
      {plan.data && (
        // Another input would make another run.
        <div className="stack" inert={inDoubt}>
          <RunInput ref={form} name={`run ${id}`} questions={plan.data} entered={entered} onChange={enter} />
        </div>
      )}
      {plan.loading ? <Loading /> : manifest && <ManifestCard manifest={manifest} />}
    </Dialog>
  );
}

async function loadPlanned({ id, code }: Runnable, signal: AbortSignal): Promise<Plan> {
  const { dsl, manifest, executionId } = await api.get("planner/workflow-draft", { defId: id }, signal);
  const payload = await loadPayloadForm(code, dsl.trigger, signal);
  return { variables: dsl.variables, payload, manifest, executionId };
}

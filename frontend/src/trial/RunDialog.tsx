import { useRef, useState } from "react";
import { InputForm, requireReadable } from "../fields/InputForm";
import { api, hasCode } from "../shared/api";
import { randomKey } from "../shared/definitions";
import { useAction, useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { JsonObject } from "../shared/json";
import { ManifestCard, PlanChanged } from "../shared/ManifestCard";
import type { Definition, Dsl, Manifest, Version } from "../shared/types";
import { Button, Dialog, Failure, Loading } from "../shared/ui";

interface Props {
  definition: Version;
  /** Through the planner's routes, by which the author of a planned version runs it once. */
  planned?: boolean;
  onClose: () => void;
}

interface Plan {
  dsl: Dsl;
  manifest: Manifest;
  executionId?: number | null;
}

/** Starts a real run of this version, with the hash of the manifest that it shows. */
export function RunDialog({ definition: { id, code, name, version }, planned, onClose }: Props) {
  const [input, setInput] = useState<JsonObject>({});
  // One key for the dialog, so that a second click or a lost reply cannot start a second run.
  const [idempotencyKey] = useState(() => randomKey(16));
  const [changed, setChanged] = useState(false);
  const form = useRef<HTMLDivElement>(null);
  const starting = useAction();
  const plan = useLoad(
    async (signal): Promise<Plan> => {
      if (planned) return api.get<Plan>("planner/workflow-draft", { defId: id }, signal);
      const [{ dsl }, manifest] = await Promise.all([
        api.get<Definition>("workflow-def/get", { id }, signal),
        api.post<Manifest>("workflow-def/manifest", { id }, {}, signal),
      ]);
      return { dsl, manifest };
    },
    [id],
  );
  const { dsl, manifest, executionId } = plan.data ?? {};

  async function start() {
    requireReadable(form.current);
    const planHash = manifest?.planHash;
    try {
      const execution = await (planned
        ? api.post<{ id: number }>("planner/confirm", { defId: id, planHash, input })
        : api.post<{ id: number }>("workflow/run", { code, version, input, planHash, idempotencyKey }));
      location.assign(`/runs/${execution.id}`);
    } catch (error) {
      if (!hasCode(error, "PLAN_CHANGED")) throw error;
      setChanged(true);
      plan.reload();
    }
  }

  const ready = manifest?.planHash && !plan.loading && !plan.error && !executionId;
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
            onClick={() => starting.run(start)}
          >
            {t("Confirm and run")}
          </Button>
        </>
      }
    >
      <Failure error={plan.error} onRetry={plan.reload} />
      <Failure error={starting.error} />
      {changed && <PlanChanged />}
      {executionId && (
        <p className="message info">
          {t("This version has been confirmed already. To run it again, ask the assistant.")}{" "}
          <a href={`/runs/${executionId}`}>{t("Open that run")}</a>
        </p>
      )}
      {dsl && <InputForm ref={form} variables={dsl.variables} value={input} onChange={setInput} />}
      {plan.loading ? <Loading /> : manifest && <ManifestCard manifest={manifest} />}
    </Dialog>
  );
}

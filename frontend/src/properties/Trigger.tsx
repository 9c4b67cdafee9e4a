// The part of the workflow's panel that says how a run starts.
import { triggerOf } from "../canvas/graph";
import { Field } from "../fields/Field";
import { slotOf } from "../fields/Fields";
import type { Slot } from "../fields/form";
import { asText } from "../fields/kinds";
import { essentialsFirst, resolve, withKey } from "../fields/schema";
import { t } from "../shared/i18n";
import { isObject, type Json, memberOf } from "../shared/json";
import { schedulePanel } from "./SchedulePanel";
import { fieldsOf, Inline } from "./sections";
import type { Workflow } from "./variables";
import { webhookPanel } from "./Webhook";

const BY_HAND = "manual";
const PANELS = [schedulePanel, webhookPanel];

export const panelOf = (type?: string | null) => PANELS.find((panel) => panel.type === type);

export function Trigger({ workflow, slot }: { workflow: Workflow; slot: Slot }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  const { triggers } = workflow.contract;
  const trigger = triggerOf(workflow);
  const own = fieldsOf(slot);
  const config = { ...slotOf(own, "config"), schema: essentialsFirst(resolve(trigger?.schema ?? {})) };

  /** Changes the trigger's type, keeping the keys that the next type has too. */
  function setType(type: Json | undefined) {
    const next = triggers.find((each) => each.type === type);
    if (!next) return slot.onChange(undefined);
    const kept = Object.entries(fieldsOf(config).value).filter(([key]) =>
      memberOf(next.schema.properties, key),
    );
    const started = { ...next.starter, ...panelOf(next.type)?.starter(), ...Object.fromEntries(kept) };
    slot.onChange(withKey({ ...own.value, type: next.type }, "config", started));
  }

  const titles = {
    [BY_HAND]: t("By hand, or through the API"),
    ...Object.fromEntries(triggers.map((each) => [each.type, each.title])),
  };
  return (
    <>
      <Field
        {...slotOf(own, "type")}
        label={t("How a run starts")}
        schema={resolve({
          enum: Object.keys(titles),
          "x-labels": titles,
          description: trigger?.description ?? "",
        })}
        required
        value={slot.value == null ? BY_HAND : (trigger?.type ?? asText(own.value.type))}
        onChange={setType}
      />
      {slot.value != null && <Config type={trigger?.type} slot={config} />}
    </>
  );
}

function Config({ type, slot }: { type?: string; slot: Slot }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  const panel = panelOf(type);
  return (
    <>
      {panel && <panel.Leading {...fieldsOf(slot)} />}
      <Inline {...slot} elsewhere={panel?.leadingKeys} />
    </>
  );
}

// The part of the workflow's panel that says how a run starts.
import { triggerOf } from "../canvas/graph";
import { useDesigner } from "../designer/store";
import { Field } from "../fields/Field";
import { Property, slotOf } from "../fields/Fields";
import type { Slot } from "../fields/form";
import { asText } from "../fields/kinds";
import { essentialsFirst, resolve, withKey } from "../fields/schema";
import { randomKey } from "../shared/definitions";
import { t, timeZone } from "../shared/i18n";
import { isObject, type Json, type JsonObject, memberOf } from "../shared/json";
import { ScheduleReading } from "./Schedule";
import { fieldsOf, Inline } from "./sections";
import type { Workflow } from "./variables";
import { GenerateSecret, WebhookAddress, WebhookGuide } from "./Webhook";

const BY_HAND = "manual";
const SCHEDULE = "trigger.schedule";
const WEBHOOK = "trigger.webhook";

/** Returns the starting values that only the browser knows, for a newly chosen trigger. */
function starterOf(type: string): JsonObject {
  if (type === SCHEDULE) return { timezone: timeZone };
  if (type !== WEBHOOK) return {};
  // Paths are unique on the server, where other tenants may have the same code.
  const { code } = useDesigner.getState().definition;
  return { path: `${code.slice(0, 50)}-${randomKey(3)}`, authType: "token" };
}

export function Trigger({ workflow, slot }: { workflow: Workflow; slot: Slot }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  const { triggers } = workflow.contract;
  const trigger = triggerOf(workflow);
  const own = fieldsOf(slot);
  const config = { ...slotOf(own, "config"), schema: essentialsFirst(resolve(trigger?.schema ?? {})) };

  /** Keeps the keys that the next type has too. */
  function setType(type: Json | undefined) {
    const next = triggers.find((each) => each.type === type);
    if (!next) return slot.onChange(undefined);
    const kept = Object.entries(fieldsOf(config).value).filter(([key]) =>
      memberOf(next.schema.properties, key),
    );
    const started = { ...next.starter, ...starterOf(next.type), ...Object.fromEntries(kept) };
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

/** A trigger's fields. A schedule and a webhook have what follows from their first fields below those. */
function Config({ type, slot }: { type?: string; slot: Slot }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  const fields = fieldsOf(slot);
  const properties = (...keys: string[]) => keys.map((key) => <Property key={key} name={key} {...fields} />);
  if (type === SCHEDULE) {
    const { cron, timezone } = fields.value;
    return (
      <>
        {properties("cron", "timezone")}
        <ScheduleReading cron={asText(cron)} timezone={asText(timezone)} />
        <Inline {...slot} elsewhere={["cron", "timezone"]} />
      </>
    );
  }
  if (type !== WEBHOOK) return <Inline {...slot} />;
  return (
    <>
      {properties("path")}
      <WebhookAddress config={fields.value} />
      {properties("authType", "secret")}
      <GenerateSecret {...fields} />
      {properties("secretName")}
      <WebhookGuide config={fields.value} />
      <Inline {...slot} elsewhere={["path", "authType", "secret", "secretName"]} />
    </>
  );
}

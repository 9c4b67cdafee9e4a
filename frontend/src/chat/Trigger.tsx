import { propertiesOf, resolve, titleOf } from "../fields/schema";
import { ScheduleReading } from "../properties/Schedule";
import { t } from "../shared/i18n";
import { type Json, memberOf, objectOf, textOf } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { Values } from "./Values";

/** Shows a draft's trigger, with the titles and labels that the designer uses. */
export function Trigger({ dsl, contract }: { dsl: Dsl; contract: Contract }) {
  const { type, config } = objectOf(dsl.trigger);
  const kind = contract.triggers.find((each) => [type, `trigger.${type}`].includes(each.type));
  const fields = new Map(propertiesOf(resolve(kind?.schema)));
  const titled = ([key, value]: [string, Json]): [string, Json] => {
    const field = fields.get(key);
    if (!field) return [key, value];
    const label = field.enum && memberOf(field["x-labels"], textOf(value));
    return [titleOf(key, field), label ?? value];
  };
  const settings = objectOf(config);
  const valueFor = (widget: string) =>
    textOf(Object.entries(settings).find(([key]) => fields.get(key)?.["x-widget"] === widget)?.[1]);
  const cron = valueFor("cron");
  return (
    <>
      <h3>{t("Once published, it starts by itself.")}</h3>
      <Values
        named={[[t("Trigger"), kind?.title ?? String(type)], ...Object.entries(settings).map(titled)]}
      />
      {cron && <ScheduleReading cron={cron} timezone={valueFor("timezone") || undefined} />}
    </>
  );
}

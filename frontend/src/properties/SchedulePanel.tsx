import { Property } from "../fields/Fields";
import { asText } from "../fields/kinds";
import { timeZone } from "../shared/i18n";
import { ScheduleReading } from "./Schedule";
import type { TriggerPanel } from "./triggerPanel";

export const schedulePanel: TriggerPanel = {
  type: "trigger.schedule",
  starter: () => ({ timezone: timeZone }),
  leadingKeys: ["cron", "timezone"],
  Leading: (fields) => (
    <>
      <Property name="cron" {...fields} />
      <Property name="timezone" {...fields} />
      <ScheduleReading cron={asText(fields.value.cron)} timezone={asText(fields.value.timezone)} />
    </>
  ),
};

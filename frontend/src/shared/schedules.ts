// Previews a schedule as the scheduler reads it.

import cronstrue from "cronstrue";
import type { Component } from "./openapi";
import "cronstrue/locales/zh_CN";
import { api } from "./api";
import { useLoad } from "./hooks";
import { language } from "./i18n";

export type Preview = Component<"SchedulePreview">;

/** The server's limits. A longer text gets a finding, and no preview. */
const [MAX_CRON_LENGTH, MAX_ZONE_LENGTH] = [200, 100];

export function inWords({ cron, needsBothDays }: Preview): string {
  try {
    return cronstrue.toString(cron, {
      locale: language.startsWith("zh") ? "zh_CN" : "en",
      use24HourTimeFormat: true,
      verbose: /^(\d+ ){2,3}\* \* \*$/.test(cron),
      logicalAndDayFields: needsBothDays,
    });
  } catch {
    return cron;
  }
}

export function usePreview(cron: string, timezone = "UTC") {
  const isAsked = cron.trim() && cron.length <= MAX_CRON_LENGTH && timezone.length <= MAX_ZONE_LENGTH;
  return useLoad(
    async (signal) =>
      isAsked ? api.get("workflow-def/schedule-preview", { cron, timezone }, signal) : undefined,
    [cron, timezone],
  );
}

import cronstrue from "cronstrue";
import "cronstrue/locales/zh_CN";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { formatTime, language, t } from "../shared/i18n";
import { Failure } from "../shared/ui";
import "./triggers.css";

interface Preview {
  problem: string | null;
  cron: string;
  needsBothDays: boolean;
  timezone: string;
  starts: string[];
}

/** As the server's limits are. A longer text has its finding. */
const [LONGEST_CRON, LONGEST_ZONE] = [200, 100];

function inWords({ cron, needsBothDays }: Preview): string {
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

/** A schedule in words, and its next starts as the scheduler computes them. */
export function ScheduleReading({ cron, timezone = "UTC" }: { cron: string; timezone?: string }) {
  const isAsked = cron.trim() && cron.length <= LONGEST_CRON && timezone.length <= LONGEST_ZONE;
  const { data, error, loading, reload } = useLoad(
    async (signal) =>
      isAsked ? api.get<Preview>("workflow-def/schedule-preview", { cron, timezone }, signal) : undefined,
    [cron, timezone],
  );
  if (error) return <Failure error={error} onRetry={reload} />;
  if (!data) return null;
  return (
    <section className="trigger-guide" aria-label={t("When it starts")} aria-busy={loading}>
      {data.problem ? (
        <p className="muted">{t("It has no starts until it can be read.")}</p>
      ) : (
        <Starts {...data} />
      )}
    </section>
  );
}

function Starts(preview: Preview) {
  const { timezone, starts } = preview;
  return (
    <>
      <strong>{inWords(preview)}</strong>
      <p className="muted">{t("Next starts, in {zone}:", { zone: timezone })}</p>
      <ol>
        {starts.map((start) => {
          const [there, here] = [formatTime(start, timezone), formatTime(start)];
          return (
            <li key={start}>
              <time dateTime={start}>{there}</time>
              {here !== there && <p className="muted">{t("For you: {time}", { time: here })}</p>}
            </li>
          );
        })}
      </ol>
    </>
  );
}

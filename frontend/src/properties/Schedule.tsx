import { formatTime, t } from "../shared/i18n";
import { inWords, type Preview, usePreview } from "../shared/schedules";
import { Failure } from "../shared/ui";
import "./triggers.css";

/** Shows a schedule in words, and its next starts as the scheduler computes them. */
export function ScheduleReading({ cron, timezone }: { cron: string; timezone?: string }) {
  const { data, error, loading, reload } = usePreview(cron, timezone);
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

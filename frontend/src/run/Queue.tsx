// Says what a queued run waits behind.
import { t } from "../shared/i18n";
import type { Progress } from "../shared/types";
import { Icon } from "../shared/ui";

export function Queue({ progress: { queue } }: { progress: Progress }) {
  if (!queue) return null;
  return (
    <section className="run-note warning run-queue" aria-label={t("What the run waits for")}>
      <Icon name="schedule" />
      <p>
        {queue.text} {queue.behind.length > 0 && t("It waits behind:")}
        {queue.behind.map((id) => (
          <span key={id}>
            {" "}
            <a href={`/runs/${id}`}>#{id}</a>
          </span>
        ))}
      </p>
    </section>
  );
}

import { t } from "./i18n";
import type { Finding, Round } from "./types";
import { Icon, WithCode } from "./ui";

export const toneOf = (...findings: Finding[]) =>
  findings.some((each) => each.severity === "ERROR") ? "error" : "warning";

export const keyOf = ({ rule, path, message, fix }: Finding) => `${rule} ${path} ${message} ${fix}`;

export function FindingText({ finding: { message, fix } }: { finding: Finding }) {
  return (
    <>
      <WithCode text={message} />{" "}
      <span className="muted">
        <WithCode text={fix} />
      </span>
    </>
  );
}

const ROUND_ICONS = {
  STARTED: "draw",
  REJECTED: "build",
  CALL_FAILED: "cloud_off",
  ACCEPTED: "check_circle",
};

/** Lists the planner's rounds, each with its validation errors. */
export function Rounds({ rounds }: { rounds: Round[] }) {
  return (
    <ol className="rounds" aria-label={t("Planning rounds")}>
      {rounds.map(({ round, outcome, message, errors }) => (
        <li key={round}>
          <Icon name={ROUND_ICONS[outcome]} />
          <div>
            {round ? t("Round {round}: {outcome}", { round, outcome: message }) : message}
            {errors.map((error) => (
              <p key={keyOf(error)} className="help">
                <WithCode text={error.message} />
              </p>
            ))}
          </div>
        </li>
      ))}
    </ol>
  );
}

// Refuses to save, try or publish while some typed text has not reached the definition.

import type { ComponentProps } from "react";
import { discard } from "../fields/pendingText";
import { unappliedTexts, useUnappliedTexts } from "../properties/unappliedText";
import { t } from "../shared/i18n";
import { Button, Failure } from "../shared/ui";
import { reveal, useDesigner } from "./store";

class UnappliedTextError extends Error {}

export function hasUnappliedText(): boolean {
  const state = useDesigner.getState();
  return Boolean(state.json?.error) || unappliedTexts(state).length > 0;
}

export function requireAllApplied() {
  if (hasUnappliedText()) {
    throw new UnappliedTextError(t("Some of what you typed cannot be used yet. Mend it, or discard it."));
  }
}

/** Shows an error as `Failure` does, or lists each unapplied text with buttons to go to it or discard it. */
export function Refusal(props: ComponentProps<typeof Failure>) {
  return props.error instanceof UnappliedTextError ? (
    <UnappliedTexts error={props.error} />
  ) : (
    <Failure {...props} />
  );
}

function UnappliedTexts({ error }: { error: UnappliedTextError }) {
  const state = useDesigner();
  const texts = useUnappliedTexts(state);
  const mistake = state.json?.error;
  if (!texts.length && !mistake) return null;
  return (
    <div className="message error stack tight" role="alert">
      <p>{error.message}</p>
      {mistake && (
        <Entry
          place="JSON"
          problem={mistake}
          onShow={() => useDesigner.setState({ panel: "json" })}
          onDiscard={() => useDesigner.setState({ json: undefined })}
        />
      )}
      {texts.map((each) => (
        <Entry
          key={each.id}
          place={`${each.owner} › ${each.label}`}
          problem={each.problem}
          onShow={() => reveal(each)}
          onDiscard={() => discard(each.id)}
        />
      ))}
    </div>
  );
}

function Entry(props: { place: string; problem?: string; onShow: () => void; onDiscard: () => void }) {
  return (
    <div className="failure">
      <span>
        <strong>{props.place}</strong> {props.problem}
      </span>
      <Button className="small" onClick={props.onShow}>
        {t("Go there")}
      </Button>
      <Button className="small" onClick={props.onDiscard}>
        {t("Discard")}
      </Button>
    </div>
  );
}

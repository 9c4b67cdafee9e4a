import type { KeyboardEvent } from "react";
import { t } from "../shared/i18n";
import { Button } from "../shared/ui";

interface Props {
  text: string;
  busy: boolean;
  onChange: (text: string) => void;
  onSend: () => void;
  /** Given while a reply is being written. */
  onStop?: () => void;
  onTemplates: () => void;
}

// Safari ends a composition before the Enter that ends it, and marks that key only by this code.
const IME_KEY = 229;

export function focusBox() {
  document.getElementById("chat-box")?.focus();
}

export function Composer({ text, busy, onChange, onSend, onStop, onTemplates }: Props) {
  const ready = !busy && !onStop && text.trim() !== "";

  function onKeyDown({ nativeEvent: event }: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY) return;
    event.preventDefault();
    if (ready) onSend();
  }

  return (
    <div className="chat-composer">
      <textarea
        id="chat-box"
        rows={2}
        aria-label={t("Message")}
        placeholder={t("Ask a question, or describe what to build")}
        value={text}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="row">
        <Button className="small quiet" icon="text_snippet" onClick={onTemplates}>
          {t("Templates")}
        </Button>
        <span className="help end">{t("Shift+Enter for a new line")}</span>
        {onStop ? (
          // It takes the place of Send, whose double click must not stop the reply.
          <Button className="small" icon="stop_circle" onClick={(event) => event.detail > 1 || onStop()}>
            {t("Stop")}
          </Button>
        ) : (
          <Button className="small primary" icon="arrow_upward" disabled={!ready} onClick={onSend}>
            {t("Send")}
          </Button>
        )}
      </div>
    </div>
  );
}

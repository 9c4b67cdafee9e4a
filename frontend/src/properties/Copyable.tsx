import { useRef, useState } from "react";
import { t } from "../shared/i18n";
import { Icon } from "../shared/ui";

/** Shows a labelled text with a button that copies it. */
export function Copyable({ label, text }: { label: string; text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState<string>();

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      // A page that is served over plain HTTP has no `clipboard`. If this fails too, the text stays selected.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      if (document.execCommand("copy")) setCopied(text);
    }
  }

  return (
    <figure className="copyable" aria-label={label}>
      <figcaption className="form-head">
        <span className="form-label spacer">{label}</span>
        {/* biome-ignore lint/a11y/useSemanticElements: a read-only form would disable a button */}
        <span
          role="button"
          tabIndex={0}
          className="button small quiet"
          onClick={copy}
          onKeyDown={(event) => {
            if (event.key !== "Enter" && event.key !== " ") return;
            event.preventDefault();
            copy();
          }}
        >
          <Icon name={copied === text ? "check" : "content_copy"} />
          {copied === text ? t("Copied") : t("Copy")}
        </span>
      </figcaption>
      <code ref={code}>{text}</code>
    </figure>
  );
}

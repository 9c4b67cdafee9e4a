// Shows any JSON value as a tree that folds. A part that is folded or far down is not drawn until it is asked
// for.
import { useState } from "react";
import { useAction } from "./hooks";
import { t } from "./i18n";
import { type Json, type JsonObject, stringify } from "./json";
import { formatCount } from "./status";
import { Button, Failure } from "./ui";
import "./value.css";

const ENTRIES = 50;
const CHARACTERS = 1000;
// Characters that hide or reorder text. Joiners are left, as scripts and emoji need them.
const INVISIBLE = /(?![\t\n\r\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}]/gu;

export function revealed(text: string): string {
  const code = (each: string) => each.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return text.replace(INVISIBLE, (each) => `[U+${code(each)}]`);
}

export function Value({ value }: { value: Json }) {
  return (
    <div className="value">
      {isBranch(value) ? <Entries value={value} depth={0} /> : <Leaf value={value} />}
    </div>
  );
}

/** Shows a value under a heading, with a button that copies it as JSON. */
export function Titled({ title, value }: { title: string; value: Json }) {
  const [copied, setCopied] = useState<Json>();
  const copy = useAction();
  const write = async () => {
    await navigator.clipboard.writeText(stringify(value, 2));
    setCopied(value);
  };
  return (
    <section className="stack tight" aria-label={title}>
      <div className="value-title">
        <h3>{title}</h3>
        {navigator.clipboard && (
          <Button
            className="small quiet"
            icon={copied === value ? "check" : "content_copy"}
            label={t("Copy as JSON")}
            onClick={() => copy.run(write)}
          />
        )}
      </div>
      <Failure error={copy.error} onDismiss={copy.dismiss} />
      <Value value={value} />
    </section>
  );
}

function isBranch(value: Json): value is Json[] | JsonObject {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

function Entries({ value, depth }: { value: Json[] | JsonObject; depth: number }) {
  const [shown, setShown] = useState(ENTRIES);
  const entries = Object.entries(value);
  return (
    <ul>
      {entries.slice(0, shown).map(([name, each]) => (
        <li key={name}>
          {isBranch(each) ? (
            <Branch name={name} value={each} depth={depth} few={entries.length <= 8} />
          ) : (
            <div className="value-entry">
              <span className="value-name">{revealed(name)}</span> <Leaf value={each} />
            </div>
          )}
        </li>
      ))}
      {entries.length > shown && (
        <li className="value-entry">
          <button type="button" className="value-more" onClick={() => setShown(shown * 4)}>
            {t("Show more ({count} left)", { count: formatCount(entries.length - shown) })}
          </button>
        </li>
      )}
    </ul>
  );
}

function Branch(props: { name: string; value: Json[] | JsonObject; depth: number; few: boolean }) {
  const { name, value, depth, few } = props;
  const size = Object.keys(value).length;
  const [open, setOpen] = useState(few && depth < 2 && size <= 8);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="value-name">{revealed(name)}</span>{" "}
        <span className="muted">{Array.isArray(value) ? `[${size}]` : `{${size}}`}</span>
      </summary>
      {open && <Entries value={value} depth={depth + 1} />}
    </details>
  );
}

function Leaf({ value }: { value: Json }) {
  const [shown, setShown] = useState(CHARACTERS);
  if (typeof value !== "string") return <span className={`value-${typeof value}`}>{stringify(value)}</span>;
  const start = value
    .slice(0, shown)
    .replace(/[\ud800-\udbff]$/, (half) => (value.length > shown ? "" : half));
  return (
    <span>
      <span className="value-string">{revealed(start)}</span>
      {value.length > shown && (
        <button type="button" className="value-more" onClick={() => setShown(shown * 20)}>
          {t("Show more ({count} left)", { count: formatCount(value.length - shown) })}
        </button>
      )}
    </span>
  );
}

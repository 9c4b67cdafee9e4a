import { type ReactNode, use, useLayoutEffect, useRef, useState } from "react";
import { t } from "../shared/i18n";
import { Button } from "../shared/ui";
import { Form } from "./form";
import { matching, useSuggestions } from "./Suggestions";

interface Props {
  id: string;
  label: string;
  text: string;
  /** Receives the new text. `typed` is false if a variable was picked. */
  onText: (text: string, typed: boolean) => void;
  /** The way a variable is inserted: in braces among other text, in braces alone, or as a bare path. */
  takes?: "text" | "template" | "path";
  scope?: string;
  placeholder?: string;
  multiline?: boolean;
  mono?: boolean;
  numeric?: boolean;
  problem?: string;
  /** The text may be the start of JSON: it takes a line break, and its problem waits until the box is left. */
  mayBeJson?: boolean;
  /** Remarks that go under it. */
  children?: ReactNode;
}

/** The part of the text that a picked variable replaces. */
interface Gap {
  from: number;
  to: number;
  query?: string;
  /** It is a placeholder that lacks its closing braces, and so cannot stay as it is. */
  unfinished?: boolean;
}

function gapAt(text: string, caret: number): Gap | undefined {
  const opened = /\{\{ *(?:\$\.?)?([^{}\s]*)$/.exec(text.slice(0, caret));
  const rest = /^[^{}\s]* *\}\}/.exec(text.slice(caret))?.[0] ?? "";
  if (!opened) return undefined;
  return { from: opened.index, to: caret + rest.length, query: opened[1], unfinished: !rest };
}

/** Edits a text in a box that grows with it, marks its placeholders, and offers the variables. */
export function TextBox({ id, label, text, onText, scope, multiline, problem, ...props }: Props) {
  const { variables } = use(Form);
  const takes = variables && props.takes;
  const box = useRef<HTMLTextAreaElement>(null);
  const caret = useRef<number>(undefined);
  const [gap, setGap] = useState<Gap>();

  useLayoutEffect(() => {
    if (caret.current !== undefined) box.current?.setSelectionRange(caret.current, caret.current);
    caret.current = undefined;
  });

  const options = gap && variables && matching(variables(scope), gap.query ?? "");
  const suggestions = useSuggestions({
    options,
    preselected: gap?.unfinished || gap?.from === gap?.to ? options?.[0]?.value : undefined,
    label: t("Variables"),
    empty: gap?.query ? undefined : t("No variable reaches this node yet. Connect it, or add an input."),
    onClose: () => setGap(undefined),
    onPick(path) {
      if (!gap) return;
      const before = text.slice(0, gap.from) + (takes === "path" ? path : `{{$.${path}}}`);
      caret.current = before.length;
      setGap(undefined);
      suggestions.restart();
      onText(before + text.slice(gap.to), false);
    },
  });

  function browse() {
    const { selectionStart = 0, selectionEnd = 0 } = box.current ?? {};
    const whole = { from: 0, to: text.length };
    const end = { from: text.length, to: text.length };
    const here = document.activeElement === box.current ? { from: selectionStart, to: selectionEnd } : end;
    setGap(takes === "text" ? here : whole);
    box.current?.focus();
  }

  const pieces = takes ? [...text.matchAll(/(\{\{[^{}\n]*\}\})|[^{]+|\{/g)] : undefined;
  const classes = [
    multiline && "multiline",
    (props.mono || takes === "path") && "mono",
    takes && "picks",
    props.mayBeJson && "hushed",
  ];
  return (
    <div className={`text-box ${classes.filter(Boolean).join(" ")}`}>
      <div className="text-box-scroll">
        <div aria-hidden="true">
          {pieces?.map((piece) => (piece[1] ? <mark key={piece.index}>{piece[1]}</mark> : piece[0])) ??
            text}{" "}
        </div>
        <textarea
          ref={box}
          id={id}
          rows={1}
          value={text}
          aria-label={label}
          aria-describedby={`${id}-help`}
          aria-invalid={Boolean(problem)}
          placeholder={props.placeholder}
          inputMode={props.numeric && !takes ? "decimal" : undefined}
          spellCheck={false}
          {...(takes ? suggestions.aria : {})}
          onChange={({ target: { value, selectionStart } }) => {
            if (takes === "path") setGap({ from: 0, to: value.length, query: value.replace(/^\$\./, "") });
            else if (takes) setGap(gapAt(value, selectionStart));
            suggestions.restart();
            onText(value, true);
          }}
          onClick={() =>
            takes && takes !== "text" && !props.numeric && !text ? browse() : setGap(undefined)
          }
          onBlur={() => setGap(undefined)}
          onKeyDown={(event) => {
            if (suggestions.takes(event) || event.nativeEvent.isComposing) return;
            if (event.key === "ArrowDown" && takes === "path") browse();
            if (event.key !== "Enter") return;
            setGap(undefined);
            if (!multiline && !props.mayBeJson && !event.shiftKey) event.preventDefault();
          }}
        />
      </div>
      {takes && (
        <Button
          className="quiet tool"
          icon="data_object"
          label={t("Pick a variable")}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => (gap ? setGap(undefined) : browse())}
        />
      )}
      {suggestions.list}
      {problem && <p className="errorlist">{problem}</p>}
      {props.children}
    </div>
  );
}

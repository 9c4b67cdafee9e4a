// Small components that use the classes of the server's page.css.
import { type ButtonHTMLAttributes, type MouseEvent, type ReactNode, useEffect, useId, useRef } from "react";
import { hasCode } from "./api";
import { t } from "./i18n";

export function Icon({ name }: { name: string }) {
  return (
    <span className="icon" aria-hidden="true">
      {name}
    </span>
  );
}

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement> & {
  icon?: string;
  /** The accessible name of a button that has only an icon. */
  label?: string;
  /** Set for a button that is meant to be clicked several times in a row, such as Undo. */
  repeats?: boolean;
};

/**
 * Tells whether this is the second click of a double click, which may land on a button that the first brought
 * there.
 */
export function isRepeat(click: MouseEvent): boolean {
  return click.detail > 1;
}

/** Shows a button. `className` takes primary, danger, quiet and small. */
export function Button({ icon, label, repeats, className = "", children, onClick, ...rest }: ButtonProps) {
  const click: typeof onClick = (event) =>
    isRepeat(event) && !repeats ? event.preventDefault() : onClick?.(event);
  const classes = `button ${children ? "" : "square"} ${className}`;
  return (
    <button type="button" className={classes} aria-label={label} title={label} onClick={click} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** Shows text in which backticks mark code. */
export function WithCode({ text }: { text: string }) {
  const pieces = [...text.matchAll(/`([^`]+)`|[^`]+|`/g)];
  return pieces.map((piece) => (piece[1] ? <code key={piece.index}>{piece[1]}</code> : piece[0]));
}

export function Failure(props: { error?: Error; onRetry?: () => void; onDismiss?: () => void }) {
  const message = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // A dialog's buttons stay in view while its text scrolls away.
    if (props.error && message.current?.closest("dialog"))
      message.current.scrollIntoView({ block: "nearest" });
  }, [props.error]);
  if (!props.error) return null;
  return (
    <div className="message error failure" role="alert" ref={message}>
      <span>{props.error.message}</span>
      {hasCode(props.error, "LOGGED_OUT") && <LogIn />}
      {props.onRetry && (
        <Button className="small" onClick={props.onRetry}>
          {t("Try again")}
        </Button>
      )}
      {props.onDismiss && (
        <Button className="small quiet" icon="close" label={t("Dismiss")} onClick={props.onDismiss} />
      )}
    </div>
  );
}

/** Links to the login in another tab, so that this one keeps what was typed. */
export function LogIn() {
  return (
    <a className="button small" href="/login/" target="_blank" rel="noopener">
      {t("Log in")}
    </a>
  );
}

export function Empty(props: { icon: string; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading() {
  return (
    <p className="muted loading" role="status">
      {t("Loading…")}
    </p>
  );
}

/** Shows a dialog for as long as it is rendered. The element with `data-autofocus` gets the focus. */
export function Dialog(props: {
  title: string;
  onClose: () => void;
  footer?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    // The browser gives the focus back only when a dialog is closed, not when it is removed.
    return () => (opener instanceof HTMLElement ? opener.focus() : undefined);
  }, []);
  return (
    <dialog
      ref={dialog}
      className={`dialog ${props.wide ? "wide" : ""}`}
      aria-labelledby={heading}
      onClose={props.onClose}
    >
      <header>
        <h2 id={heading}>{props.title}</h2>
        <Button className="small quiet" icon="close" label={t("Close")} onClick={props.onClose} />
      </header>
      <div className="stack">{props.children}</div>
      {props.footer && <footer>{props.footer}</footer>}
    </dialog>
  );
}

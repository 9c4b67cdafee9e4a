// Small parts over the classes of the server's page.css.
import { type ButtonHTMLAttributes, type ReactNode, useEffect, useId, useRef } from "react";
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
  /** For a button that has only an icon. */
  label?: string;
};

/** `className` takes primary, danger, quiet and small. */
export function Button({ icon, label, className = "", children, ...rest }: ButtonProps) {
  const classes = `button ${children ? "" : "square"} ${className}`;
  return (
    <button type="button" className={classes} aria-label={label} title={label} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** Text in which backticks mark code. */
export function WithCode({ text }: { text: string }) {
  const pieces = [...text.matchAll(/`([^`]+)`|[^`]+|`/g)];
  return pieces.map((piece) => (piece[1] ? <code key={piece.index}>{piece[1]}</code> : piece[0]));
}

export function Failure(props: { error?: Error; onRetry?: () => void; onDismiss?: () => void }) {
  if (!props.error) return null;
  return (
    <div className="message error failure" role="alert">
      <span>{props.error.message}</span>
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

/** Open for as long as it is rendered. What has `data-autofocus` gets the focus. */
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

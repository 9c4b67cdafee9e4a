import type { ReactNode } from "react";
import { Icon } from "../shared/ui";

export function Fold(props: { title: string; count?: number; open?: boolean; children: ReactNode }) {
  return (
    <details className="trial-fold" open={props.open} aria-label={props.title}>
      <summary>
        <Icon name="chevron_right" />
        <h3>{props.title}</h3>
        {props.count ? <span className="badge">{props.count}</span> : null}
      </summary>
      <div className="stack">{props.children}</div>
    </details>
  );
}

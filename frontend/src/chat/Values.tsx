import { Fragment } from "react";
import { type Json, stringify } from "../shared/json";

export function Values({ named }: { named: [string, Json][] }) {
  return (
    <dl className="facts">
      {named.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{typeof value === "string" ? value : stringify(value, 2)}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

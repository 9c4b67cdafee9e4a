import { t } from "../shared/i18n";
import { type JsonObject, memberOf, objectOf, textOf } from "../shared/json";
import type { Contract, Dsl, Finding } from "../shared/types";
import { readGraph } from "./graph";

const KEY = /`((?:\w+(?:\[\d+\])*\.)*)(\w+)(?:\[\d+\])*`/g;
/** A node's id, or the path of one of its steps such as `each[*]/write`. */
const STEP = /(?<![\w/`“])(?:\w+\[[^\]]*\]\/)*(\w+)(?![\w[/])/g;
const LIST = /[:：] ?[\w[\]*/]+(?:(?:, |、| → )[\w[\]*/]+)*[.。]$/;

/** The server names a node by its id and a field by its key. This names them as the canvas and the forms do. */
export function worded(finding: Finding, dsl: Dsl, contract: Contract): Finding {
  const { nodes } = readGraph(dsl, contract);
  const node = nodes.get(finding.nodeId ?? "");
  const schemas = node
    ? [node.type?.schema ?? {}, contract.node]
    : [contract.variable, contract.settings, ...contract.triggers.map((each) => each.schema)];

  const titled = (text: string) =>
    text.replace(KEY, (all, above: string, key: string) => {
      // Below a tool's arguments the keys are the tool's own, or the user's.
      const isFree = /^(args|inputMap|outputMap)\b/.test(above);
      const title = isFree ? key : key === "variables" ? t("Inputs") : titleOf(key, schemas);
      return title ? `“${title}”` : all;
    });
  // An id may be an ordinary word too, so it counts only in a path, in a closing list, or as the first word.
  function named(text: string) {
    const listAt = LIST.exec(text)?.index ?? text.length;
    return text.replace(STEP, (all, id: string, at: number) => {
      const isId = all !== id || (at === 0 && id === node?.id) || at > listAt;
      const label = isId ? nodes.get(id)?.label : undefined;
      return label && label !== id ? `“${label}”` : all;
    });
  }

  const prefix = `${finding.nodeId}: `;
  const message = finding.message.slice(finding.message.startsWith(prefix) ? prefix.length : 0);
  return { ...finding, message: named(titled(message)), fix: titled(finding.fix) };
}

function titleOf(key: string, schemas: JsonObject[]): string | undefined {
  const parts = [...schemas, ...schemas.flatMap((each) => Object.values(objectOf(each.$defs)))];
  return parts
    .map((each) => textOf(memberOf(memberOf(memberOf(each, "properties"), key), "title")))
    .find(Boolean);
}

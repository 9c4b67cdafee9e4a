import type { Contract, Dsl, Finding } from "../shared/types";
import { readGraph } from "./graph";

/** A finding for showing under its node's name, so without the name that its message may begin with. */
export function worded(finding: Finding, dsl: Dsl, contract: Contract): Finding {
  const label = readGraph(dsl, contract).nodes.get(finding.nodeId ?? "")?.label;
  const prefix = [`“${label}”: `, `${finding.nodeId}: `].find((each) => finding.message.startsWith(each));
  return { ...finding, message: finding.message.slice(prefix?.length) };
}

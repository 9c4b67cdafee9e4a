import type { Contract, Dsl, Finding } from "../shared/types";
import { readGraph } from "./graph";

/** Returns a finding without the node's name that its message may begin with, to be shown under that name. */
export function worded(finding: Finding, dsl: Dsl, contract: Contract): Finding {
  const label = readGraph(dsl, contract).nodes.get(finding.nodeId ?? "")?.label;
  const prefix = [`“${label}”: `, `${finding.nodeId}: `].find((each) => finding.message.startsWith(each));
  return { ...finding, message: finding.message.slice(prefix?.length) };
}

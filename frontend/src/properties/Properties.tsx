import { useEffect } from "react";
import { type GraphNode, readGraph } from "../canvas/graph";
import { type Designer, isEditable, useDesigner } from "../designer/store";
import { type Catalog, Form, type Surroundings } from "../fields/form";
import { inputSchema } from "../fields/InputForm";
import { named } from "../fields/Name";
import { isWithin, memberOf, propertiesOf, resolve } from "../fields/schema";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import type { Definition, Finding } from "../shared/types";
import { Empty, Failure, Loading } from "../shared/ui";
import { NodePanel } from "./NodePanel";
import { variablesAt, variablesAtEnd, variablesAtStart } from "./variables";
import { WorkflowPanel } from "./WorkflowPanel";
import "./properties.css";

// These outlive the panel, which goes whenever another takes its place.
const drafts: Surroundings["drafts"] = new Map();
let lastCatalog: Catalog | undefined;

/** Read again on coming back to the window, since a model or a form is added in another. */
function useCatalog() {
  const { data, error, reload } = useLoad(async (signal) => {
    if (!useDesigner.getState().may.includes("query")) return {};
    lastCatalog = await api.get<Catalog>("workflow-def/name-catalog", {}, signal);
    return lastCatalog;
  }, []);
  useEffect(() => {
    window.addEventListener("focus", reload);
    return () => window.removeEventListener("focus", reload);
  }, [reload]);
  return { catalog: data ?? lastCatalog, error, reload };
}

/** The definition that a node runs, whose inputs and outputs its form then offers. */
function useChild(node: GraphNode | undefined, catalog: Catalog | undefined) {
  const field = propertiesOf(resolve(node?.type?.schema)).find(([, each]) => each["x-names"] === "workflows");
  const id = field && named(catalog, field[1], node?.config[field[0]])?.id;
  const { data, error, reload } = useLoad(
    async (signal) => (id ? api.get<Definition>("workflow-def/get", { id }, signal) : undefined),
    [id],
  );
  return { child: data?.id === id ? data : undefined, error, reload };
}

function withInputsOf(child: Definition, catalog?: Catalog): Catalog {
  const schema = inputSchema(child.dsl.variables);
  const workflows = catalog?.workflows?.map((each) => (each.id === child.id ? { ...each, schema } : each));
  return { ...catalog, workflows: workflows ?? [] };
}

/** With the field's title in place of its path, and with today's index, which the verdict may not have. */
function localised(finding: Finding, node: GraphNode): Finding {
  const key = /^nodes\[\d+\]\.config\.(\w+)/.exec(finding.path)?.[1] ?? "";
  const isWhole = /^nodes\[\d+\]\.config$/.test(finding.path);
  const title = isWhole ? node.label : memberOf(memberOf(node.type?.schema.properties, key), "title");
  const prefix = `${node.id}: `;
  const said = finding.message.slice(finding.message.startsWith(prefix) ? prefix.length : 0);
  const message =
    said.startsWith(finding.path) && title ? `“${title}”${said.slice(finding.path.length)}` : said;
  return { ...finding, message, path: finding.path.replace(/^nodes\[\d+\]/, `nodes[${node.index}]`) };
}

function findingsOf(node: GraphNode | undefined, all: Finding[]): Finding[] {
  if (!node) return all.filter((each) => !each.nodeId);
  const unnamed = node.id.startsWith("#");
  return all
    .filter((each) => (unnamed ? isWithin(each.path, `nodes[${node.index}]`) : each.nodeId === node.id))
    .map((each) => localised(each, node));
}

/** Keeps a node selected when it is renamed, and when that is undone. */
function followRename(now: Designer, before: Designer) {
  if (now.dsl === before.dsl || now.selected !== before.selected || now.selected.length !== 1) return;
  const [had, has] = [readGraph(before.dsl, now.contract).nodes, readGraph(now.dsl, now.contract).nodes];
  const was = had.get(now.selected[0] ?? "");
  const heir = was && had.size === has.size && !has.has(was.id) && [...has.keys()][was.index];
  if (heir && !had.has(heir)) useDesigner.setState({ selected: [heir] });
}

export function Properties() {
  useEffect(() => useDesigner.subscribe(followRename), []);
  const dsl = useDesigner((state) => state.dsl);
  const contract = useDesigner((state) => state.contract);
  const selected = useDesigner((state) => state.selected);
  const verdict = useDesigner((state) => state.verdict);
  const readOnly = !useDesigner(isEditable);
  const graph = readGraph(dsl, contract);
  const nodes = selected.flatMap((id) => graph.nodes.get(id) ?? []);
  const [node] = nodes;
  const names = useCatalog();
  const { child, ...loading } = useChild(node, names.catalog);
  const catalog = child ? withInputsOf(child, names.catalog) : names.catalog;
  const workflow = { dsl, graph, contract, catalog };

  function variables(scope?: string) {
    if (!node) return variablesAtStart(workflow);
    if (scope !== "child") return variablesAt(workflow, node, scope === "after");
    return child
      ? variablesAtEnd({ ...workflow, dsl: child.dsl, graph: readGraph(child.dsl, contract) })
      : [];
  }

  if (nodes.length > 1) {
    return (
      <div className="properties-many">
        <Empty icon="select_all" title={t("{count} nodes are selected", { count: nodes.length })}>
          <p>{t("Select just one to set it up.")}</p>
        </Empty>
      </div>
    );
  }
  if (node && !catalog && !names.error) return <Loading />;
  const findings = findingsOf(node, verdict ? [...verdict.errors, ...verdict.warnings] : []);
  return (
    <Form value={{ catalog, variables, findings, drafts, readOnly }}>
      <Failure error={names.error} onRetry={names.reload} />
      <Failure error={loading.error} onRetry={loading.reload} />
      {/* By index, so that a node which is renamed keeps its form. */}
      <fieldset
        className="properties"
        aria-label={t("Properties")}
        disabled={readOnly}
        key={`${node?.index} ${node?.type?.type}`}
      >
        {node ? <NodePanel workflow={workflow} node={node} /> : <WorkflowPanel workflow={workflow} />}
      </fieldset>
    </Form>
  );
}

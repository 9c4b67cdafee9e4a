// Lists the variables that a place in a definition can read, with as many of their keys as are known.
import {
  blocksAround,
  type Graph,
  type GraphNode,
  membersOf,
  outputsOf,
  triggerOf,
  upstreamOf,
} from "../canvas/graph";
import { localsOf } from "../canvas/writers";
import type { Suggestion } from "../fields/form";
import { inputSchema } from "../fields/InputForm";
import { asText, isNumber, LOOKS, variantsOf } from "../fields/kinds";
import { named } from "../fields/Name";
import { below, itemsOf, propertiesOf, resolve, type Schema } from "../fields/schema";
import { t } from "../shared/i18n";
import { isObject, type Json, type JsonObject, memberOf } from "../shared/json";
import type { Contract, Dsl, PickLists } from "../shared/types";

const MAX_DEPTH = 3;
const UNKNOWN = resolve({});
const ERROR = { message: { type: "string" }, code: { type: "string" } };
const REPLY = { status: { type: "integer" }, headers: { type: "object" }, body: {} };

export interface Workflow {
  dsl: Dsl;
  graph: Graph;
  contract: Contract;
  catalog?: PickLists;
}

interface Known {
  path: string;
  shape: Schema;
  group: string;
}

/** Infers a schema from an example. */
function shapeOf(value: Json | undefined): JsonObject {
  if (Array.isArray(value)) return { type: "array", items: shapeOf(value[0]) };
  if (!isObject(value)) return value == null ? {} : { type: isNumber(value) ? "number" : typeof value };
  return { properties: Object.fromEntries(Object.entries(value).map(([key, each]) => [key, shapeOf(each)])) };
}

function spread(path: string, shape: Schema, group: string, depth = 0): Known[] {
  if (depth === MAX_DEPTH) return [{ path, shape, group }];
  const item = itemsOf(shape);
  const [holder, at] = item.properties ? [item, below(path, 0)] : [shape, path];
  const inner = propertiesOf(holder).flatMap(([key, each]) => spread(below(at, key), each, group, depth + 1));
  return [{ path, shape, group }, ...inner];
}

/** Returns the names that a config gives to variables, by their keys. */
function namesIn(schema: Schema, config: Json | undefined): [key: string, name: string][] {
  return propertiesOf(schema)
    .filter(([, each]) => each["x-widget"] === "variable")
    .map(([key, each]): [string, string] => [key, asText(memberOf(config, key) || each.default)])
    .filter(([, name]) => name);
}

function inputs({ dsl }: Workflow): Known[] {
  return propertiesOf(resolve(inputSchema(dsl.variables))).flatMap(([key, each]) =>
    spread(key, each.default == null ? each : resolve(shapeOf(each.default)), t("Inputs")),
  );
}

function payload(workflow: Workflow): Known[] {
  const trigger = triggerOf(workflow);
  if (!trigger) return [];
  const schema = resolve(trigger.schema);
  const config = memberOf(workflow.dsl.trigger, "config");
  const filledIn = (field: Json): Json => {
    const from = asText(memberOf(field, "x-fields-from"));
    const source = resolve(memberOf(schema.properties, from), schema.root);
    return named(workflow.catalog, source, memberOf(config, from))?.schema ?? field;
  };
  return namesIn(schema, config).flatMap(([key, name]) => {
    const shape = trigger.supplies[key];
    if (!shape) return [];
    const properties = Object.entries(resolve(shape).properties ?? {}).map(([key, each]) => [
      key,
      filledIn(each),
    ]);
    return spread(name, resolve({ ...shape, properties: Object.fromEntries(properties) }), trigger.title);
  });
}

/** Returns the schema of a node's main output, where its tool or its own config gives one. */
function resultOf({ type, config }: GraphNode, catalog?: PickLists): Schema {
  const [shape] = propertiesOf(resolve(type?.schema)).flatMap(([key, each]) => {
    const found =
      each["x-widget"] === "schema" ? config[key] : named(catalog, each, config[key])?.outputSchema;
    return isObject(found) ? [resolve(found)] : [];
  });
  return shape ?? UNKNOWN;
}

/** Returns the schema of a node's error. That of an HTTP call has the reply too. */
function errorOf(node: GraphNode, catalog?: PickLists): Schema {
  const isHttp = resultOf(node, catalog).title === "HttpResult";
  return resolve({ properties: isHttp ? { ...ERROR, ...REPLY } : ERROR });
}

function written({ graph, catalog }: Workflow, node: GraphNode): Known[] {
  return outputsOf(graph, node).flatMap((name, index) => {
    if (name === `${node.id}_error`) return spread(name, errorOf(node, catalog), node.label);
    return spread(name, index ? UNKNOWN : resultOf(node, catalog), node.label);
  });
}

/** Returns a block's local variables, which only its members see. The first holds an item of its list. */
function localVariables(block: GraphNode, outside: Known[]): Known[] {
  const { type, config, label } = block;
  const schema = resolve(type?.schema);
  const [source] = propertiesOf(schema).filter(([, each]) => each["x-widget"] === "path");
  const path = asText(memberOf(config, source?.[0] ?? "")).replace(/^\$\./, "");
  const item = itemsOf(outside.findLast((each) => each.path === path)?.shape ?? UNKNOWN);
  return localsOf(block).flatMap(([, name], index) =>
    name ? spread(name, index ? UNKNOWN : item, label) : [],
  );
}

function suggest(known: Known[]): Suggestion[] {
  const seen = new Set<string>();
  return known
    .filter(({ path }) => !seen.has(path) && seen.add(path))
    .map(({ path, shape, group }) => {
      const kinds = variantsOf(shape, false).filter(({ kind }) => kind !== "json");
      return {
        value: path,
        group,
        note: kinds[0] && kinds.length === 1 ? LOOKS[kinds[0].kind].label : undefined,
      };
    });
}

/**
 * Lists a node's readable variables, nearest first. `after` is for a field that is read once it, or an item,
 * has run.
 */
export function variablesAt(workflow: Workflow, node: GraphNode, after = false): Suggestion[] {
  const { graph } = workflow;
  const nodes = (ids: string[]) => ids.flatMap((id) => graph.nodes.get(id) ?? []);
  const members = after ? nodes(membersOf(graph, node.id)).toReversed() : [];
  const own = after ? (node.type?.block ? members : [node]) : [];
  const earlier = [...own, ...upstreamOf(graph, node.id)].flatMap((each) => written(workflow, each));
  const known = [...earlier, ...payload(workflow), ...inputs(workflow)];
  const blocks = nodes([...(after && node.type?.block ? [node.id] : []), ...blocksAround(graph, node.id)]);
  for (const block of blocks.toReversed()) known.unshift(...localVariables(block, known));
  return suggest(known);
}

/** Lists what a trigger supplies and, for a field that is read once a run has its state, the inputs too. */
export function variablesAtStart(workflow: Workflow, withInputs = false): Suggestion[] {
  return suggest([...payload(workflow), ...(withInputs ? inputs(workflow) : [])]);
}

export function variablesAtEnd(workflow: Workflow): Suggestion[] {
  const nodes = [...workflow.graph.nodes.values()].toReversed();
  return suggest([...nodes.flatMap((node) => written(workflow, node)), ...inputs(workflow)]);
}

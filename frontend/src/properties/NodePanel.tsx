import { use, useId } from "react";
import { changeNode, renameNode, setConfig, takenIds } from "../canvas/edits";
import { blocksAround, END, type GraphNode, outputsOf, START } from "../canvas/graph";
import { skippedReaders, withReadersFollowing } from "../canvas/renaming";
import { namesOf } from "../canvas/sideEffects";
import { gathers, writersOf } from "../canvas/writers";
import { subjectOf } from "../designer/pickLists";
import { edit } from "../designer/store";
import { Field } from "../fields/Field";
import { Fields, type FieldsProps, Property, shownOf, slotOf } from "../fields/Fields";
import { Form, type Slot } from "../fields/form";
import { asText } from "../fields/kinds";
import { named } from "../fields/Name";
import { Fold, Help, NameInput, Remove } from "../fields/parts";
import { essentialsFirst, isWithin, resolve } from "../fields/schema";
import { t } from "../shared/i18n";
import { isObject, type JsonObject, listOf } from "../shared/json";
import type { Dsl } from "../shared/types";
import { Icon } from "../shared/ui";
import { FindingList, fieldsOf, Inline, Section } from "./sections";
import type { Workflow } from "./variables";

interface Props {
  workflow: Workflow;
  node: GraphNode;
}

export function NodePanel({ workflow, node }: Props) {
  const { contract } = workflow;
  const { findings = [], readOnly } = use(Form);
  const { id, type } = node;
  const spec: FieldsProps = {
    schema: resolve(contract.node),
    value: node.spec,
    path: `nodes[${node.index}]`,
    onChange: (next, typing) => edit((dsl) => changeNode(dsl, contract, id, () => next), typing),
  };
  const config: Slot = {
    ...slotOf(spec, "config"),
    schema: essentialsFirst(resolve(type?.schema ?? { type: "object" })),
    onChange: (next, typing) =>
      isObject(next) || next === undefined
        ? edit(
            (dsl) =>
              withReadersFollowing(dsl, configured({ ...workflow, dsl }, node, next ?? {}), contract, typing),
            typing,
          )
        : slotOf(spec, "config").onChange(next, typing),
  };
  const outputs = (type?.outputs ?? []).flatMap((each) => ("key" in each ? each.key : []));
  const accepted = slotOf(spec, "acknowledge");
  const accept = (rule: string) => accepted.onChange([...new Set([...listOf(accepted.value), rule])]);

  return (
    <>
      <header className={`properties-head group-${type?.group ?? "other"}`}>
        <Icon name={type?.icon ?? "help"} />
        <div>
          <h2>{type?.title ?? t("Unknown node type")}</h2>
          <Help text={type?.description} />
        </div>
      </header>
      <FindingList findings={findings} onAccept={readOnly ? undefined : accept} />
      <Section>
        <div className="properties-pair">
          <Bare {...slotOf(spec, "name")} />
          <Id workflow={workflow} node={node} slot={slotOf(spec, "id")} />
        </div>
        {!type && <Property name="type" {...spec} />}
        <Inline {...config} elsewhere={outputs} />
        {type?.block && <Help text={t("Its steps are added and arranged on the canvas.")} />}
      </Section>
      <Writes workflow={workflow} node={node} config={fieldsOf(config)} keys={outputs} />
      <Failures spec={spec} takesRetry={type?.takesRetry ?? true} />
    </>
  );
}

/**
 * Applies a new config. A node is named after the tool or workflow that it runs, until it gets a name of its
 * own.
 */
function configured({ dsl, contract, catalog }: Workflow, node: GraphNode, config: JsonObject): Dsl {
  const changed = setConfig(dsl, contract, node.id, config);
  const [key = "", field] = subjectOf(node.type) ?? [];
  if (!field || config[key] === node.config[key]) return changed;
  const [was, name = ""] = [node.config, config].map(
    (each) => named(catalog, field, each[key])?.title || node.type?.title,
  );
  const isOwn = node.spec.name !== was && node.spec.name !== node.type?.title;
  return isOwn ? changed : changeNode(changed, contract, node.id, (spec) => ({ ...spec, name }));
}

function Bare(slot: Slot) {
  return <Field {...slot} schema={{ ...slot.schema, description: undefined }} />;
}

function Id({ workflow: { dsl, contract }, node, slot }: Props & { slot: Slot }) {
  const id = useId();
  function fault(to: string) {
    if (takenIds(dsl).has(to)) return t("Another node has this ID.");
    if (new RegExp(slot.schema.pattern ?? "").test(to)) return undefined;
    return t("Use a lower-case letter, then lower-case letters, digits or _.");
  }
  const rename = (to: string) => edit((dsl) => renameNode(dsl, contract, node.id, to));
  return (
    <div className="form-field" title={slot.schema.description}>
      <label className="form-head form-label" htmlFor={id}>
        {slot.label}
      </label>
      <NameInput id={id} label={slot.label} value={asText(slot.value)} fault={fault} onChange={rename} />
    </div>
  );
}

function Writes({ workflow, node, config, keys }: Props & { config: FieldsProps; keys: string[] }) {
  const names = outputsOf(workflow.graph, node);
  const fields = shownOf(config.schema, config.value).filter(([key]) => keys.includes(key));
  if (!names.length && !fields.length) return null;
  return (
    <Section title={t("What it writes")}>
      {fields.map(([key]) => (
        <Property key={key} name={key} {...config} />
      ))}
      {names.length > 0 && (
        <p className="properties-outputs help">
          {t("Later nodes can read")}
          {[...new Set(names)].map((name) => (
            <code key={name}>{name}</code>
          ))}
        </p>
      )}
      <Namesakes workflow={workflow} node={node} />
    </Section>
  );
}

/** Lists the other writers of this node's variables, and the readers that a rename has left to them. */
function Namesakes({ workflow: { dsl, graph, contract }, node }: Props) {
  const ends: Record<string, string> = { [START]: t("Start"), [END]: t("End") };
  const labelled = (ids: string[]) =>
    namesOf([...new Set(ids)].map((id) => graph.nodes.get(id)?.label ?? ends[id] ?? id));
  const around = [node.id, ...blocksAround(graph, node.id)];
  const inSight = writersOf(dsl, contract).filter(({ id, kind }) => kind !== "local" || around.includes(id));
  const sentences = [...Map.groupBy(inSight, ({ name }) => name)].flatMap(([name, writers]) => {
    const others = writers.map(({ id }) => id).filter((id) => id !== node.id);
    if (!name || !others.length || others.length === writers.length || gathers(dsl, name)) return [];
    return t("{name} also comes from {nodes}. A node that reads it gets the latest value.", {
      name,
      nodes: labelled(others),
    });
  });
  const stayed = skippedReaders(dsl);
  if (stayed?.id === node.id) {
    const names = { name: stayed.name, nodes: labelled(stayed.readers) };
    sentences.push(t("{nodes} will go on reading {name}, which may also come from elsewhere.", names));
  }
  return sentences.map((sentence) => (
    <p key={sentence} className="field-finding warning" role="status">
      {sentence}
    </p>
  ));
}

/** Lists the acknowledged warnings by their subjects. A plug-in's rule has only its code. */
function Accepted({ schema, value, onChange }: Slot) {
  const rules = listOf(value);
  return [...new Set(rules)].map((rule) => {
    const name = schema["x-labels"]?.[asText(rule)] ?? asText(rule);
    const others = rules.filter((each) => each !== rule);
    return (
      <div className="form-head" key={asText(rule)}>
        <span>{name}</span>
        <span className="spacer" />
        <Remove name={name} onClick={() => onChange(others.length ? others : undefined)} />
      </div>
    );
  });
}

function Failures({ spec, takesRetry }: { spec: FieldsProps; takesRetry: boolean }) {
  const { findings = [] } = use(Form);
  const [retry, timeout] = [slotOf(spec, "retry"), slotOf(spec, "timeoutSeconds")];
  const [undo, accepted] = [slotOf(spec, "compensation"), slotOf(spec, "acknowledge")];
  const fold = (title: string, ...slots: Slot[]) => ({
    title,
    note: slots.some(({ value }) => value != null) ? t("In use") : undefined,
    wanted: findings.some((each) => slots.some(({ path }) => isWithin(each.path, path))),
  });
  const retries = fold(t("Retries and time limit"), retry, timeout);
  const known = Object.keys(spec.schema.properties ?? {});
  return (
    <div className="properties-folds fields">
      {(takesRetry || retries.note) && (
        <Fold {...retries}>
          <Help text={retry.schema.description} />
          <Inline {...retry} />
          <Field {...timeout} />
        </Fold>
      )}
      <Fold {...fold(undo.label, undo)}>
        <Help text={undo.schema.description} />
        <Inline {...undo} scope="after" />
      </Fold>
      {accepted.value != null && (
        <Fold {...fold(accepted.label, accepted)}>
          {Array.isArray(accepted.value) ? <Accepted {...accepted} /> : <Field {...accepted} />}
        </Fold>
      )}
      <Fields {...spec} elsewhere={known} />
    </div>
  );
}

import { use } from "react";
import { triggerOf } from "../canvas/graph";
import { edit } from "../designer/store";
import { Field } from "../fields/Field";
import { type FieldsProps, Property, slotOf } from "../fields/Fields";
import { Form, type Slot } from "../fields/form";
import { asText } from "../fields/kinds";
import { List } from "../fields/List";
import { Help } from "../fields/parts";
import { essentialsFirst, resolve, withKey } from "../fields/schema";
import { t } from "../shared/i18n";
import { isObject, type Json, memberOf } from "../shared/json";
import { Icon } from "../shared/ui";
import { FindingList, fieldsOf, Inline, Section } from "./sections";
import type { Workflow } from "./variables";

export function WorkflowPanel({ workflow }: { workflow: Workflow }) {
  const { dsl, contract } = workflow;
  const { findings = [] } = use(Form);
  const properties = {
    name: { type: "string", title: t("Name") },
    description: { type: "string", title: t("Description"), "x-widget": "text" },
    trigger: { type: "object", title: t("Trigger") },
    variables: { type: "array", title: t("Inputs"), "x-item": t("Input"), items: contract.variable },
    settings: { ...contract.settings, title: t("Settings") },
  };
  const top: FieldsProps = {
    schema: resolve({
      properties,
      $defs: Object.assign({}, contract.variable.$defs, contract.settings.$defs),
    }),
    value: dsl,
    path: "",
    onChange: (next, typing) => edit(() => next, typing),
  };
  const variables = slotOf(top, "variables");
  return (
    <>
      <header className="properties-head">
        <Icon name="account_tree" />
        <div>
          <h2>{t("Workflow")}</h2>
          <Help text={t("Select a node on the canvas to set it up.")} />
        </div>
      </header>
      <FindingList findings={findings} />
      <Section>
        <Property name="name" {...top} />
        <Property name="description" {...top} />
      </Section>
      <Section title={t("Trigger")}>
        <Trigger workflow={workflow} slot={slotOf(top, "trigger")} />
      </Section>
      <Section title={variables.label}>
        <div className="form-field">
          <Help text={t("The variables that a run starts with. Nodes add their own as they go.")} />
          {variables.value == null || Array.isArray(variables.value) ? (
            <List {...variables} />
          ) : (
            <Field {...variables} />
          )}
        </div>
      </Section>
      <Section title={t("Settings")}>
        <Inline {...slotOf(top, "settings")} />
      </Section>
    </>
  );
}

const BY_HAND = "manual";

function Trigger({ workflow, slot }: { workflow: Workflow; slot: Slot }) {
  if (slot.value != null && !isObject(slot.value)) return <Field {...slot} />;
  const { triggers } = workflow.contract;
  const trigger = triggerOf(workflow);
  const own = fieldsOf(slot);
  const config = { ...slotOf(own, "config"), schema: essentialsFirst(resolve(trigger?.schema ?? {})) };

  /** Keeps the keys that the next type has too. */
  function setType(type: Json | undefined) {
    const next = triggers.find((each) => each.type === type);
    if (!next) return slot.onChange(undefined);
    const kept = Object.entries(fieldsOf(config).value).filter(([key]) =>
      memberOf(next.schema.properties, key),
    );
    slot.onChange(withKey({ ...own.value, type: next.type }, "config", Object.fromEntries(kept)));
  }

  const titles = {
    [BY_HAND]: t("By hand, or through the API"),
    ...Object.fromEntries(triggers.map((each) => [each.type, each.title])),
  };
  return (
    <>
      <Field
        {...slotOf(own, "type")}
        label={t("How a run starts")}
        schema={resolve({
          enum: Object.keys(titles),
          "x-labels": titles,
          description: trigger?.description ?? "",
        })}
        required
        value={slot.value == null ? BY_HAND : (trigger?.type ?? asText(own.value.type))}
        onChange={setType}
      />
      {slot.value != null && <Inline {...config} />}
    </>
  );
}

import { use } from "react";
import { withReadersFollowing } from "../canvas/renaming";
import { edit } from "../designer/store";
import { Field } from "../fields/Field";
import { type FieldsProps, Property, slotOf } from "../fields/Fields";
import { Form } from "../fields/form";
import { List } from "../fields/List";
import { Help } from "../fields/parts";
import { resolve } from "../fields/schema";
import { t } from "../shared/i18n";
import { Icon } from "../shared/ui";
import { FindingList, Inline, Section } from "./sections";
import { Trigger } from "./Trigger";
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
    onChange: (next, typing) => edit((dsl) => withReadersFollowing(dsl, next, contract, typing), typing),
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

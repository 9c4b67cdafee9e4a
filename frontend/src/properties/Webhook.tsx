// Shows what a webhook's sender needs: the address, and how to authenticate.
import { use } from "react";
import { useDesigner } from "../designer/store";
import { type FieldsProps, Property } from "../fields/Fields";
import { Form } from "../fields/form";
import { Help } from "../fields/parts";
import { randomKey } from "../shared/definitions";
import { t } from "../shared/i18n";
import { type JsonObject, textOf } from "../shared/json";
import type { Contract } from "../shared/types";
import { Button } from "../shared/ui";
import { Copyable } from "./Copyable";
import { knownSecret, newSecret } from "./secrets";
import type { TriggerPanel } from "./triggerPanel";
import { curlLine, PROOFS } from "./webhookAuth";
import "./triggers.css";

export const webhookPanel: TriggerPanel = {
  type: "trigger.webhook",
  starter() {
    // Paths are unique on the server, where other tenants may have the same code.
    const { code } = useDesigner.getState().definition;
    return { path: `${code.slice(0, 50)}-${randomKey(3)}`, authType: "token" };
  },
  leadingKeys: ["path", "authType", "secret", "secretName"],
  Leading: (fields) => (
    <>
      <Property name="path" {...fields} />
      <WebhookAddress config={fields.value} />
      <Property name="authType" {...fields} />
      <Property name="secret" {...fields} />
      <GenerateSecret {...fields} />
      <Property name="secretName" {...fields} />
      <WebhookGuide config={fields.value} />
    </>
  ),
  Listening,
};

const LOOPBACK = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:|$)/;

/**
 * Returns the webhook's URL. A public URL on loopback is only the default, so this page's origin replaces it.
 */
function webhookAddress({ publicUrl }: Contract, path: string): string {
  return `${LOOPBACK.test(publicUrl) ? location.origin : publicUrl}/agent/webhook/${encodeURIComponent(path || "PATH")}`;
}

function Listening({ triggerKey }: { triggerKey: string }) {
  const contract = useDesigner((state) => state.contract);
  return (
    <p>
      {t("Its webhook listens at:")} <code>{webhookAddress(contract, triggerKey)}</code>
    </p>
  );
}

function GenerateSecret({ value, onChange }: FieldsProps) {
  if (use(Form).readOnly) return null;
  return (
    <Button className="small generate" icon="key" onClick={() => onChange({ ...value, secret: newSecret() })}>
      {value.secret || value.secretName ? t("Generate a new secret") : t("Generate a secret")}
    </Button>
  );
}

function WebhookAddress({ config }: { config: JsonObject }) {
  const contract = useDesigner((state) => state.contract);
  const { effective, status } = useDesigner((state) => state.definition);
  const path = textOf(config.path).trim();
  let state = effective
    ? t("It listens here for POST requests.")
    : t("This version is not the one that listens.");
  if (status === "DRAFT") state = t("This version listens here for POST requests once it is published.");
  return (
    <div className="trigger-guide">
      <Copyable label={t("Address")} text={webhookAddress(contract, path)} />
      <Help text={path ? state : t("Fill in its path to complete the address.")} />
    </div>
  );
}

function WebhookGuide({ config }: { config: JsonObject }) {
  const contract = useDesigner((state) => state.contract);
  const address = webhookAddress(contract, textOf(config.path).trim());
  const authType = textOf(config.authType).trim().toLowerCase();
  const proof = Object.hasOwn(PROOFS, authType) ? PROOFS[authType] : undefined;
  const secret = knownSecret(config);
  return (
    <section className="trigger-guide" aria-label={t("How to call it")}>
      {secret && (
        <>
          <Copyable label={t("Secret for the sender")} text={secret} />
          <Help text={t("Copy it now. Once it is saved and you leave this page, it is not shown again.")} />
        </>
      )}
      <span className="form-label">{t("Header to send")}</span>
      {!proof && <Help text={t("Choose its authentication to see the header and an example.")} />}
      {proof?.headers.map(({ name, holds }) => (
        <p key={name}>
          <code>{name}:</code> {holds}
        </p>
      ))}
      {proof && (
        <>
          <Copyable label={t("Start a real run with curl")} text={curlLine(address, proof, secret)} />
          {!secret && (
            <Help text={t("Set `WEBHOOK_SECRET` to the secret first. A stored secret is never shown.")} />
          )}
        </>
      )}
    </section>
  );
}

// Lists the headers that each `authType` of a webhook needs, and builds a shell line that sends them.
import { t } from "../shared/i18n";

const BODY = '{"id": 7}';
const HEX = `openssl dgst -sha256 -hmac "$secret" | sed 's/.* //'`;
const KEY_IN_HEX = `printf %s "$key" | openssl base64 -d -A | od -An -v -tx1 | tr -d ' \\n'`;
const BASE64 = `openssl dgst -sha256 -mac HMAC -macopt "hexkey:$(${KEY_IN_HEX})" -binary | openssl base64`;

interface Proof {
  /** Shell assignments, which may read `$secret` and `$body`. */
  steps: string[];
  headers: { name: string; holds: string; sent: string }[];
}

export const PROOFS: Record<string, Proof> = {
  token: { steps: [], headers: [{ name: "X-Webhook-Token", holds: t("the secret"), sent: "$secret" }] },
  hmac: {
    steps: [`sig=$(printf %s "$body" | ${HEX})`],
    headers: [{ name: "X-Webhook-Signature", holds: t("the body's HMAC-SHA256, in hex"), sent: "$sig" }],
  },
  github: {
    steps: [`sig=$(printf %s "$body" | ${HEX})`],
    headers: [
      {
        name: "X-Hub-Signature-256",
        holds: t("sha256= and the body's HMAC-SHA256, in hex"),
        sent: "sha256=$sig",
      },
    ],
  },
  stripe: {
    steps: ["now=$(date +%s)", `sig=$(printf %s "$now.$body" | ${HEX})`],
    headers: [
      {
        name: "Stripe-Signature",
        holds: t("the time and the signature, as Stripe sends them"),
        sent: "t=$now,v1=$sig",
      },
    ],
  },
  standard: {
    steps: [
      "id=msg_$(openssl rand -hex 8)",
      "now=$(date +%s)",
      // openssl needs the padding that a secret may lack.
      `key=\${secret#whsec_}; while [ $((\${#key} % 4)) -gt 0 ]; do key="$key="; done`,
      `sig=$(printf %s "$id.$now.$body" | ${BASE64})`,
    ],
    headers: [
      { name: "webhook-id", holds: t("an id for the delivery"), sent: "$id" },
      { name: "webhook-timestamp", holds: t("the Unix time"), sent: "$now" },
      {
        name: "webhook-signature",
        holds: t("v1, and the HMAC-SHA256 of id.timestamp.body, in base64"),
        sent: "v1,$sig",
      },
    ],
  },
};

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Returns one line for a POSIX shell. Without the secret, it reads the variable WEBHOOK_SECRET. */
export function curlLine(address: string, { steps, headers }: Proof, secret?: string): string {
  const curl = `curl ${quoted(address)} -H 'Content-Type: application/json'`;
  if (!steps.length) {
    const sent = ({ name }: { name: string }) =>
      secret ? quoted(`${name}: ${secret}`) : `"${name}: $WEBHOOK_SECRET"`;
    return `${curl} ${headers.map((each) => `-H ${sent(each)}`).join(" ")} -d ${quoted(BODY)}`;
  }
  const signed = headers.map(({ name, sent }) => `-H "${name}: ${sent}"`).join(" ");
  const given = [`secret=${secret ? quoted(secret) : '"$WEBHOOK_SECRET"'}`, `body=${quoted(BODY)}`];
  return [...given, ...steps, `${curl} ${signed} -d "$body"`].join("; ");
}

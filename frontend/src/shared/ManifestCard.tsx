import { api } from "./api";
import { useLoad } from "./hooks";
import { t } from "./i18n";
import { stringify } from "./json";
import type { Manifest, Receipt } from "./types";
import { Failure, Loading } from "./ui";

/**
 * Shows a manifest or a receipt. The server draws it, so that it is the very card of the inbox and the admin.
 */
export function ManifestCard(shown: { manifest: Manifest } | { receipt: Receipt }) {
  const card = useLoad((signal) => api.post("workflow/card", shown, {}, signal), [stringify(shown)]);
  if (card.error) return <Failure error={card.error} onRetry={card.reload} />;
  if (card.data === undefined) return <Loading />;
  // biome-ignore lint/security/noDangerouslySetInnerHtml: the server's template has escaped every value
  return <div aria-busy={card.loading} dangerouslySetInnerHTML={{ __html: card.data }} />;
}

export function PlanChanged() {
  return (
    <p className="message warning" role="alert">
      {t("The plan changed while you were reading. This is the new one: read it again.")}
    </p>
  );
}

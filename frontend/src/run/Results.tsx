// Shows a run's results: its variables and its writes.
import { useState } from "react";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { t } from "../shared/i18n";
import { ManifestCard } from "../shared/ManifestCard";
import { Pager } from "../shared/Pager";
import { isBusy } from "../shared/status";
import type { Progress } from "../shared/types";
import { Button, Failure, Loading } from "../shared/ui";
import { Titled } from "../shared/Value";
import { useFresh } from "./live";

const WRITES_A_PAGE = 100;

export function State({ progress: { execution, seq } }: { progress: Progress }) {
  // While it runs, the state is worked out from the whole journal, so that is done only when asked.
  const busy = isBusy(execution.status);
  const { data, error, loading, reload } = useFresh(
    (signal) => api.get("workflow/execution/get", { id: execution.id }, signal),
    [],
    busy || seq,
  );
  const given = useLoad((signal) => api.get("workflow/execution/input", { id: execution.id }, signal), []);
  return (
    <>
      <Failure error={error} onRetry={reload} />
      {busy && (
        <div className="row help">
          {t("The run is going on, so these may have changed.")}
          <Button className="small end" icon="refresh" disabled={loading} onClick={reload}>
            {t("Refresh")}
          </Button>
        </div>
      )}
      {data ? <Titled title={t("Variables")} value={data.state} /> : loading && <Loading />}
      <Failure error={given.error} onRetry={given.reload} />
      {given.data && <Titled title={t("What it began with")} value={given.data} />}
    </>
  );
}

export function Writes({ progress: { execution, seq } }: { progress: Progress }) {
  const [page, setPage] = useState(1);
  const query = { id: execution.id, pageNo: page, pageSize: WRITES_A_PAGE };
  const { data, error, loading, reload } = useFresh(
    (signal) => api.get("workflow/execution/receipt", query, signal),
    [page],
    seq,
  );
  return (
    <>
      <Failure error={error} onRetry={reload} />
      {!execution.endTime && <p className="help">{t("The run has not ended, so more may follow.")}</p>}
      {data ? <ManifestCard receipt={data} /> : loading && <Loading />}
      <Pager page={page} size={WRITES_A_PAGE} total={data?.total ?? 0} onPage={setPage} />
    </>
  );
}

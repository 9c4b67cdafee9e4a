import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import { Failure } from "../shared/ui";
import type { ControlProps } from "./form";
import { Name } from "./Name";

/** Offers a choice of time zone. The list is the server's, as browsers know Kolkata only as Calcutta. */
export function Zone(props: ControlProps) {
  const zones = useLoad((signal) => api.get("workflow-def/time-zones", {}, signal), []);
  return (
    <>
      <Name {...props} choices={zones.data ?? []} />
      <Failure error={zones.error} onRetry={zones.reload} />
    </>
  );
}

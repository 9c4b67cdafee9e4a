import { useEffect, useRef } from "react";
import { worded } from "../canvas/findings";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import type { Finding, Validation } from "../shared/types";
import { useDesigner } from "./store";

const PAUSE_MS = 400;

/** Returns the findings and the manifest of what is being edited, or with `saved` of what is stored. */
export async function check(saved: boolean, signal?: AbortSignal): Promise<Validation> {
  const { dsl, contract } = useDesigner.getState();
  const verdict = await ask(saved, signal);
  const word = (finding: Finding) => worded(finding, dsl, contract);
  return { ...verdict, errors: verdict.errors.map(word), warnings: verdict.warnings.map(word) };
}

async function ask(saved: boolean, signal?: AbortSignal): Promise<Validation> {
  const { definition, dsl, may } = useDesigner.getState();
  const { id, code, status } = definition;
  if (!may.includes("query")) return api.get("planner/workflow-draft", { defId: id }, signal);
  // Validated under its own code, so that what its other versions hold doesn't count as taken.
  const candidate = { dsl: { ...(saved ? definition.dsl : dsl), id: code } };
  const verdict = await api.post("workflow-def/validate", candidate, {}, signal);
  if (!(status === "PUBLISHED" || (saved && verdict.passed))) return verdict;
  return { ...verdict, manifest: await api.post("workflow-def/manifest", { id }, {}, signal) };
}

/** Keeps the store's verdict fresh, once typing pauses. */
export function useValidation() {
  const dsl = useDesigner((state) => state.dsl);
  const status = useDesigner((state) => state.definition.status);
  const opened = useRef(dsl);
  const checking = useLoad(
    async (signal) => {
      if (dsl !== opened.current) await new Promise((resume) => setTimeout(resume, PAUSE_MS));
      signal.throwIfAborted();
      return { ...(await check(false, signal)), of: dsl };
    },
    [dsl, status],
  );
  const verdict = checking.error ? undefined : checking.data;
  useEffect(() => useDesigner.setState({ verdict }), [verdict]);
  return checking;
}

export type ValidationLoad = ReturnType<typeof useValidation>;

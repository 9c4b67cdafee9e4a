import { useEffect } from "react";
import type { Preset } from "../canvas/Choices";
import { propertiesOf, resolve } from "../fields/schema";
import { api } from "../shared/api";
import { useLoad } from "../shared/hooks";
import type { Contract, NodeType, PickLists } from "../shared/types";
import { useDesigner } from "./store";

/**
 * Loads the pick lists, and again when the window regains the focus: a model or a form is added in another.
 */
export function usePickLists() {
  const names = useLoad<PickLists>(async (signal) => {
    const mayRead = useDesigner.getState().may.includes("query");
    return mayRead ? api.get("workflow-def/name-catalog", {}, signal) : {};
  }, []);
  useEffect(() => {
    addEventListener("focus", names.reload);
    return () => removeEventListener("focus", names.reload);
  }, [names.reload]);
  return names;
}

export type Names = ReturnType<typeof usePickLists>;

/** Returns the field that says which tool or workflow a node runs. */
export function subjectOf(type: NodeType | undefined) {
  return propertiesOf(resolve(type?.schema)).find(
    ([, each]) => ["tools", "workflows"].includes(each["x-names"] ?? "") && each.type !== "array",
  );
}

/**
 * Returns a preset for each tool and each workflow, so that a search of the palette for “mail” finds one.
 * Where a plug-in's node type runs tools too, only the palette's first such type gets the presets.
 */
export function presetsOf(contract: Contract, catalog: PickLists = {}): Preset[] {
  const offered = new Set<string>();
  return contract.nodes.flatMap((type) => {
    const [key = "", field] = subjectOf(type) ?? [];
    const list = field?.["x-names"] ?? "";
    if (offered.has(list)) return [];
    offered.add(list);
    return (catalog[list] ?? []).map(({ name, title, description = "" }) => ({
      key: `${contract.nodes.indexOf(type)}:${name}`,
      heading: type.title,
      type: { ...type, title: title || name, description, starter: { ...type.starter, [key]: name } },
    }));
  });
}

import { create } from "zustand";
import { stringify } from "../shared/json";
import type { Contract, Definition, Dsl, NodeMark, Validation, Version } from "../shared/types";

const MAX_UNDOS = 200;

export interface Designer {
  contract: Contract;
  /** The version as it was last read or saved. */
  definition: Definition;
  /**
   * The definitions that were sent to be saved over that revision, with no reply yet. Any one of them may be
   * stored.
   */
  inDoubt: Dsl[];
  /** The one copy of what is being edited. The canvas, the forms and the JSON are views of it. Never mutated. */
  dsl: Dsl;
  past: Dsl[];
  future: Dsl[];
  /** The member's `agent:workflow:` verbs, and `plan` if they may use the planner. */
  may: string[];
  /** The ids of the selected nodes. */
  selected: string[];
  /** The latest findings, and the DSL that they are about. */
  verdict?: Validation & { of: Dsl };
  /** The last trial's results, by node id. */
  marks: Record<string, NodeMark>;
  /** The side panel that is open, if any. */
  panel?: string;
  /** The path of the field that the properties panel should focus. */
  focusPath?: string;
  /** The text in the JSON panel, and the DSL that it last gave. With an error, it is in no DSL yet. */
  json?: { text: string; of: Dsl; error?: string };
  typing?: string;
}

export const useDesigner = create<Designer>(() => ({}) as Designer);

export function open(definition: Definition, contract: Contract, may: string[]) {
  // On a phone a panel takes half of the canvas, so it waits to be asked for.
  const panel = matchMedia("(width < 600px)").matches ? undefined : "properties";
  const fresh = { inDoubt: [], past: [], future: [], selected: [], marks: {}, panel };
  useDesigner.setState({ definition, dsl: definition.dsl, contract, may, ...fresh }, true);
}

/**
 * Applies an edit. Consecutive edits with the same `typing`, such as one field's keystrokes, are undone
 * together.
 */
export function edit(change: (dsl: Dsl) => Dsl, typing?: string) {
  useDesigner.setState((state) => {
    const dsl = change(state.dsl);
    if (dsl === state.dsl || !isEditable(state)) return {};
    const past =
      typing && typing === state.typing ? state.past : [...state.past.slice(-MAX_UNDOS), state.dsl];
    return { dsl, past, future: [], typing };
  });
}

export function undo() {
  useDesigner.setState(({ dsl, past, future }) => {
    const earlier = past.at(-1);
    return earlier
      ? { dsl: earlier, past: past.slice(0, -1), future: [dsl, ...future], typing: undefined }
      : {};
  });
}

export function redo() {
  useDesigner.setState(({ dsl, past, future: [later, ...future] }) =>
    later ? { dsl: later, past: [...past, dsl], future, typing: undefined } : {},
  );
}

/** Opens a node's properties, or with null the workflow's; and with a path, goes to that field. */
export function reveal({ nodeId, path }: { nodeId: string | null; path?: string }) {
  useDesigner.setState({ selected: nodeId ? [nodeId] : [], panel: "properties", focusPath: path });
}

/**
 * Records a change to this version, such as its status. Edits that can no longer be saved cannot be undone
 * either.
 */
export function noteVersion(news: Partial<Version>) {
  useDesigner.setState(({ definition }) => ({
    definition: { ...definition, ...news, revision: definition.revision },
    ...((news.status ?? definition.status) === "DRAFT" ? {} : { past: [], future: [] }),
  }));
}

export function isEditable(state: Designer): boolean {
  return state.definition.status === "DRAFT" && state.may.includes("update");
}

/** Tells whether the definition has no nodes yet, in which case its findings are not shown as faults. */
export function isBlankCanvas({ dsl }: Designer): boolean {
  return Array.isArray(dsl.nodes) && !dsl.nodes.length;
}

/** Tells whether a save is needed. After a save in doubt, even the definition as it was read needs one. */
export function isUnsaved({ dsl, definition, inDoubt }: Designer): boolean {
  return inDoubt.length > 0 || !isSame(dsl, definition.dsl);
}

export function isSame(one: object, other: object): boolean {
  return one === other || stringify(one) === stringify(other);
}

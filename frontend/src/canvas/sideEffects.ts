// Describes, for the person who made an edit, how it has changed when nodes run.
import { language, t } from "../shared/i18n";
import { type Graph, type GraphNode, joinAfter, type Leg, START } from "./graph";

const MAX_NAMED = 5;

type When = "never" | "onError" | "sometimes" | "always";

/** Returns the nodes that a run reaches by the legs that `takes` accepts. */
function reached(graph: Graph, takes: (node: GraphNode | undefined, leg: Leg) => boolean): Set<string> {
  const found = new Set([START]);
  for (const id of found) {
    const node = graph.nodes.get(id);
    for (const [first] of node?.lanes ?? []) if (first) found.add(first);
    for (const [leg, to] of graph.exits.get(id) ?? []) if (takes(node, leg)) found.add(to);
  }
  return found;
}

/** Works out when each node runs. For a member of a block, "always" means whenever its block runs. */
function timing(graph: Graph): (id: string) => When {
  const [atAll, ordinarily] = [reached(graph, () => true), reached(graph, (_node, leg) => leg !== "error")];
  const firsts = [...graph.nodes.values()].flatMap(({ lanes }) => lanes.flatMap((lane) => lane.slice(0, 1)));
  const sure = new Set([START, ...firsts]);
  for (const id of sure) sure.add(joinAfter(graph.exits, id) ?? id);
  return (id) =>
    !atAll.has(id) ? "never" : !ordinarily.has(id) ? "onError" : sure.has(id) ? "always" : "sometimes";
}

const unasked = (graph: Graph) =>
  reached(graph, (node, leg) => node?.type?.group !== "people" || leg === "error");

export function namesOf(labels: string[]): string {
  const names = labels.slice(0, MAX_NAMED).map((label) => `“${label}”`);
  const more = labels.length - names.length;
  if (more) return `${names.join(", ")} ${t("and {count} more", { count: more })}`;
  return new Intl.ListFormat(language || undefined).format(names);
}

/**
 * Lists an edit's side effects. The `moved` nodes are left out, since they were meant to run at another time.
 */
export function sideEffects(before: Graph, after: Graph, moved: string[]): string[] {
  const kept = [...after.nodes.values()].filter(({ id }) => before.nodes.has(id));
  const [was, is] = [timing(before), timing(after)];
  const [wasUnasked, isUnasked] = [unasked(before), unasked(after)];
  // A block's sentence covers its members.
  const changed = ({ id, parent }: GraphNode) =>
    was(id) !== is(id) && !moved.includes(id) && !(parent && was(parent.block) !== is(parent.block));
  const now = (when: When) => (node: GraphNode) => changed(node) && is(node.id) === when;
  const catches = (graph: Graph, id: string) => graph.exits.get(id)?.has("error");

  const say = (holds: (node: GraphNode) => boolean | undefined, word: (names: string) => string) => {
    const labels = kept.filter(holds).map(({ label }) => label);
    return labels.length ? [word(namesOf(labels))] : [];
  };
  return [
    ...say(now("never"), (names) =>
      t("Nothing leads to {names} any more. Connect or delete what is left.", { names }),
    ),
    ...say(now("onError"), (names) => t("{names} will now run only after an error.", { names })),
    ...say(now("sometimes"), (names) => t("{names} will now run on some routes only.", { names })),
    ...say(now("always"), (names) => t("{names} will now run on every route.", { names })),
    ...say(
      ({ id }) => was(id) !== "never" && !wasUnasked.has(id) && isUnasked.has(id),
      (names) => t("{names} can now run before anyone has approved.", { names }),
    ),
    ...say(
      ({ id }) => catches(before, id) && !catches(after, id),
      (names) => t("An error in {names} is no longer caught.", { names }),
    ),
  ];
}

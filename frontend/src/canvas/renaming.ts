// Renames variables: readers follow the writer that is renamed, and a new node gets unused names.
import { stringify } from "../shared/json";
import type { Contract, Dsl } from "../shared/types";
import { CHOSEN, Dataflow, OTHER } from "./dataflow";
import { blocksAround, readGraph } from "./graph";
import { freeName } from "./names";
import { mapReaders } from "./readers";
import { gathers, valueAt, type Writer, withName, withValueAt, writersOf } from "./writers";

const NAME = /^\p{L}[\p{L}\p{N}_]*$/u;

/** The readers that a rename has left alone, since they may also get that name from another writer. */
export interface SkippedReaders {
  /** The node whose variable was renamed. */
  id: string;
  name: string;
  readers: string[];
}

/**
 * For a definition that a rename produced: the control that was typed in, and the definition before the first
 * key.
 */
const renames = new WeakMap<Dsl, { typing?: string; origin: Dsl; stayed?: SkippedReaders }>();

/** For a writer that was left with a blank or invalid name: the name under which its readers still know it. */
const formerNames = new Map<string, string>();

const identityOf = ({ id, kind, path, name }: Writer) =>
  stringify([id, kind === "input" ? path : (path.at(-1) ?? null), name]);

export const skippedReaders = (dsl: Dsl) => renames.get(dsl)?.stayed;

/** Returns the one writer that differs between two definitions, as it is in each. */
function renamedWriter(before: Dsl, after: Dsl, contract: Contract): [Writer, Writer] | undefined {
  const [had, has] = [writersOf(before, contract), writersOf(after, contract)];
  if (stringify(had.map(({ path }) => path)) !== stringify(has.map(({ path }) => path))) return undefined;
  const pairs = had.map((writer, at): [Writer, Writer] => [writer, has[at] ?? writer]);
  const changed = pairs.filter(([was, is]) => was.name !== is.name);
  return changed.length === 1 ? changed[0] : undefined;
}

/** Makes the readers of a writer read `to`. The writer itself is left for the caller to rename. */
function followed(
  dsl: Dsl,
  contract: Contract,
  writer: Writer,
  to: string,
): { dsl: Dsl; stayed?: SkippedReaders } {
  const { id, name, kind } = writer;
  const namesakes = writersOf(dsl, contract).filter((each) => each.name === name);
  const isWriter = (each: Writer) => stringify(each.path) === stringify(writer.path);

  function follow(isChosen: (each: Writer) => boolean) {
    const flow = new Dataflow(readGraph(dsl, contract), namesakes, isChosen, gathers(dsl, name));
    const isAlone = kind !== "local" && namesakes.every((each) => isChosen(each) || each.kind === "local");
    const shared = new Set<string>();
    let changed = mapReaders(dsl, contract, (read, moment) => {
      if (read !== name) return read;
      const sources = flow.at(moment);
      if (sources === (CHOSEN | OTHER)) shared.add(moment.id);
      // A reader that nothing reaches, as while it isn't connected, can only mean the one writer there is.
      return sources === CHOSEN || (!sources && isAlone) ? to : read;
    });
    for (const each of namesakes)
      if (isChosen(each) && !isWriter(each)) changed = withName(changed, each, to);
    return { dsl: changed, stayed: shared.size ? { id, name, readers: [...shared] } : undefined };
  }

  if (kind !== "input") return follow(isWriter);
  // An input is one variable with what the trigger puts there, and with the writes that its readers get too.
  const own = follow((each) => each.kind === "input");
  return own.stayed || gathers(dsl, name) ? follow((each) => each.kind !== "local") : own;
}

/**
 * Does as `followed`, but leaves the readers alone while the name is blank or invalid, until it is corrected.
 */
function followedIfValid(dsl: Dsl, contract: Contract, was: Writer, is: Writer): ReturnType<typeof followed> {
  const name = formerNames.get(identityOf(was)) ?? was.name;
  if (!NAME.test(is.name)) formerNames.set(identityOf(is), name);
  if (!name || name === is.name || !NAME.test(is.name)) return { dsl };
  return followed(withName(dsl, was, name), contract, { ...was, name }, is.name);
}

/**
 * Returns a form's edit, from `before` to `after`, with the readers updated if it has renamed a variable.
 * Each keystroke of one `typing` starts again from the definition before the first, so a name that is passed
 * on the way captures nothing.
 */
export function withReadersFollowing(before: Dsl, after: Dsl, contract: Contract, typing?: string): Dsl {
  const last = renames.get(before);
  const origin = typing && last?.typing === typing ? last.origin : before;
  const [was, is] = renamedWriter(before, after, contract) ?? [];
  if (!was || !is) {
    if (origin !== before) renames.set(after, { ...last, origin });
    // An input that is added takes nothing over from one that had its place.
    for (const each of writersOf(after, contract))
      if (!valueAt(before, each.path.slice(0, -1))) formerNames.delete(identityOf(each));
    return after;
  }
  const place = stringify(was.path);
  const first = was.isKey ? was : writersOf(origin, contract).find(({ path }) => stringify(path) === place);
  const { dsl, stayed } = first ? followedIfValid(origin, contract, first, is) : { dsl: origin };
  const result = withValueAt(dsl, is.path, valueAt(after, is.path));
  renames.set(result, { typing, origin, stayed });
  return result;
}

/** Returns the names that a new node of this definition may not write. */
function takenNames(dsl: Dsl, writers: Writer[]): Set<string> {
  return new Set(writers.map(({ name }) => name).filter((name) => name && !gathers(dsl, name)));
}

/** Gives a node that was just added other names where its usual ones are taken. Nothing reads it yet. */
export function withOwnNames(dsl: Dsl, contract: Contract, id: string): Dsl {
  const writers = writersOf(dsl, contract);
  const around = blocksAround(readGraph(dsl, contract), id);
  const inSight = writers.filter(
    (each) => each.id !== id && (each.kind !== "local" || around.includes(each.id)),
  );
  const taken = takenNames(dsl, inSight);
  return writers
    .filter((writer) => writer.id === id && taken.has(writer.name))
    .reduce((changed, writer) => withName(changed, writer, freeName(writer.name, taken)), dsl);
}

/** Returns copied nodes with new names for the outputs that `dsl` has too. The readers among them follow. */
export function apartFrom(dsl: Dsl, contract: Contract, copied: Dsl): Dsl {
  const [theirs, own] = [writersOf(dsl, contract), writersOf(copied, contract)];
  const clashing = takenNames(dsl, theirs);
  const taken = new Set([...theirs, ...own].map(({ name }) => name));
  const isOutput = (writer: Writer) => writer.kind === "output";
  const graph = readGraph(copied, contract);
  const moves = new Map<string, { to: string; flow: Dataflow }>();
  for (const [name, writers] of Map.groupBy(own, (writer) => writer.name)) {
    if (!clashing.has(name) || !writers.some(isOutput)) continue;
    const to = freeName(name, taken);
    taken.add(to);
    moves.set(name, { to, flow: new Dataflow(graph, writers, isOutput, false) });
  }
  const read = mapReaders(copied, contract, (name, moment) => {
    const move = moves.get(name);
    return move && move.flow.at(moment) & CHOSEN ? move.to : name;
  });
  return own.filter(isOutput).reduce((changed, writer) => {
    const move = moves.get(writer.name);
    return move ? withName(changed, writer, move.to) : changed;
  }, read);
}

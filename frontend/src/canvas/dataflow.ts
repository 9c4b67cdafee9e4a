// Works out which writer's value a reader gets, where several write one name. It follows the server's rules
// for blocks.
import { END, FAIL, type Graph, type GraphNode, membersOf, START } from "./graph";
import type { Moment } from "./readers";
import type { Writer } from "./writers";

/** A set of sources is a mask of these bits. EARLIER stands for whatever the variable held before. */
export const [CHOSEN, OTHER] = [1, 2];
const EARLIER = 4;

const over = (sources: number, earlier: number) =>
  sources & EARLIER ? (sources & ~EARLIER) | earlier : sources;

/**
 * Follows the writers of one name, of which some are chosen. `at` returns the sources that a reader may get.
 */
export class Dataflow {
  /** The sources that reach each node as it starts. EARLIER is what its lane began with. */
  private readonly found = new Map<string, number>();
  /** The sources that each lane of a block ends with, in the same terms. */
  private readonly endings = new Map<string, number[]>();
  private readonly writers: Map<string, Writer[]>;

  constructor(
    private readonly graph: Graph,
    writers: Writer[],
    private readonly isChosen: (writer: Writer) => boolean,
    /** The variable has a merge rule, so a write adds to what is there. */
    private readonly gathers: boolean,
  ) {
    this.writers = Map.groupBy(writers, (writer) => writer.id);
    const top = [...graph.nodes.values()].filter((node) => !node.parent).map((node) => node.id);
    this.found.set(END, this.walk([START, ...top]));
  }

  at({ id, when }: Moment): number {
    const node = this.graph.nodes.get(id);
    if (node && when === "item") return over(this.endings.get(id)?.[0] ?? EARLIER, this.within(node));
    const block = this.graph.nodes.get(node?.parent?.block ?? "");
    const entry = block ? this.within(block) : 0;
    const found = this.found.get(id) ?? 0;
    // A loop's item is there for each member, connected or not.
    const before = block && this.own(block.id, "local") && !found ? entry : over(found, entry);
    return when === "before"
      ? before
      : over(when === "error" ? this.onError(id) : this.onSuccess(id), before);
  }

  private own(id: string, ...kinds: Writer["kind"][]): number {
    const writers = (this.writers.get(id) ?? []).filter((writer) => kinds.includes(writer.kind));
    return writers.reduce((all, writer) => all | (this.isChosen(writer) ? CHOSEN : OTHER), 0);
  }

  /**
   * Returns the sources that a block's lanes begin with. Items that run one at a time see the earlier items.
   */
  private within({ id, type, config }: GraphNode): number {
    const isInTurn = !type?.block?.many && (config.concurrency ?? 1) === 1;
    const carried = isInTurn ? (this.endings.get(id)?.[0] ?? 0) & ~EARLIER : 0;
    return this.own(id, "local") || this.at({ id, when: "before" }) | carried;
  }

  private onSuccess(id: string): number {
    const endings = this.own(id, "local") ? [] : (this.endings.get(id) ?? []);
    const joined = endings.reduce((earlier, ending) => over(ending, earlier), EARLIER);
    // A loop may have no items.
    const inner = this.graph.nodes.get(id)?.type?.block?.many ? joined : joined | EARLIER;
    const own = this.own(id, "input", "output");
    return own && !this.gathers ? own : own | inner;
  }

  /**
   * Returns the sources on a node's error edge. It writes nothing, but a block keeps its members' writes so
   * far.
   */
  private onError(id: string): number {
    const members = this.own(id, "local") ? [] : membersOf(this.graph, id);
    return members.reduce((all, member) => all | this.own(member, "output"), EARLIER);
  }

  /** Records the sources that reach each node of a lane, and returns those that the lane ends with. */
  private walk(lane: string[]): number {
    for (const { id, lanes } of lane.flatMap((id) => this.graph.nodes.get(id) ?? [])) {
      this.endings.set(
        id,
        lanes.map((members) => this.walk(members)),
      );
    }
    let ending = lane.length ? 0 : EARLIER;
    const queue = [...lane];
    this.found.set(lane[0] ?? END, EARLIER);
    for (const id of queue) {
      const exits = this.graph.exits.get(id);
      for (const [leg, to] of exits?.size ? exits : [["next", END] as const]) {
        const sources = over(
          leg === "error" ? this.onError(id) : this.onSuccess(id),
          this.found.get(id) ?? 0,
        );
        const known = this.found.get(to) ?? 0;
        if (to === END) ending |= sources;
        else if (to !== FAIL && (known | sources) !== known) {
          this.found.set(to, known | sources);
          queue.push(to);
        }
      }
    }
    return ending;
  }
}

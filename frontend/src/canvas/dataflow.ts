// Whose value a reader gets, where several write one name. It follows the server's rules for blocks.
import { END, FAIL, type Graph, type GraphNode, membersOf, START } from "./graph";
import type { Moment } from "./readers";
import type { Writer } from "./writers";

/** Sources are sets of these bits. The last stands for whatever the variable held before. */
export const [CHOSEN, OTHER] = [1, 2];
const EARLIER = 4;

const over = (sources: number, earlier: number) =>
  sources & EARLIER ? (sources & ~EARLIER) | earlier : sources;

/** The writers of one name, of which some are chosen. `at` says which of them a reader may get it from. */
export class Dataflow {
  /** What a node finds when it starts, where EARLIER is what its lane began with. */
  private readonly found = new Map<string, number>();
  /** What each lane of a block ends with, in the same terms. */
  private readonly endings = new Map<string, number[]>();
  private readonly writers: Map<string, Writer[]>;

  constructor(
    private readonly graph: Graph,
    writers: Writer[],
    private readonly isChosen: (writer: Writer) => boolean,
    /** A write adds to what is there. */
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

  /** What a block's lanes begin with. Items that run one at a time see the items before them. */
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

  /** A node that fails writes nothing, but a block keeps what its members have written by then. */
  private onError(id: string): number {
    const members = this.own(id, "local") ? [] : membersOf(this.graph, id);
    return members.reduce((all, member) => all | this.own(member, "output"), EARLIER);
  }

  /** Notes what each node of a lane finds, and returns what the lane ends with. */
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

import type { Contract, Dsl, NodeMark } from "../shared/types";
import { readGraph } from "./graph";

export interface CanvasProps {
  dsl: Dsl;
  contract: Contract;
  marks?: Record<string, NodeMark>;
  selected?: string[];
  onSelect?: (ids: string[]) => void;
  onEdit?: (change: (dsl: Dsl) => Dsl, typing?: string) => void;
  compact?: boolean;
}

export function Canvas({ dsl, contract, onSelect }: CanvasProps) {
  return (
    <div className="stack">
      {[...readGraph(dsl, contract).nodes.values()].map(({ id, label }) => (
        <button key={id} type="button" className="button" onClick={() => onSelect?.([id])}>
          {label}
        </button>
      ))}
    </div>
  );
}

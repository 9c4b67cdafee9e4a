import type { ComponentType } from "react";
import type { FieldsProps } from "../fields/Fields";
import type { JsonObject } from "../shared/json";

/** The designer's extras for one type of trigger. A type without a panel gets the form of its schema. */
export interface TriggerPanel {
  type: string;
  /** Returns the starting values that only the browser knows, for a newly chosen trigger. */
  starter: () => JsonObject;
  /** Draws the config's first fields, with what follows from them. */
  Leading: ComponentType<FieldsProps>;
  /** The keys that `Leading` draws. The others come after it. */
  leadingKeys: string[];
  /** Says where a version that has just been published listens. */
  Listening?: ComponentType<{ triggerKey: string }>;
}

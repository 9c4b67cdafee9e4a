/** JSON in which an integer keeps all its digits: beyond 2^53 it is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

export function parse(text: string): Json {
  return JSON.parse(text, (_key, value, context?: { source?: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? BigInt(context?.source ?? "")
      : value,
  );
}

export function stringify(value: unknown, indent?: number): string {
  return JSON.stringify(
    value,
    (_key, each) => (typeof each === "bigint" ? JSON.rawJSON(each.toString()) : each),
    indent,
  );
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// These read any value as the kind that is wanted, since a definition may be broken in any way.
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");
export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** Returns an object's own member, and no inherited one: `constructor` is a valid name for a variable. */
export function memberOf(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

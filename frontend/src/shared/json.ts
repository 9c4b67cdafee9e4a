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

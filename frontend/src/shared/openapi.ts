// Looks types up in the OpenAPI document. `make api-types` generates the file that this imports.
import type { components, paths } from "../../openapi/schema";
import type { Json } from "./json";

/** Turns each value that the document leaves open into `Json`. */
type WithJson<T> = unknown extends T ? Json : T extends object ? { [K in keyof T]: WithJson<T[K]> } : T;

export type Component<Name extends keyof components["schemas"]> = WithJson<components["schemas"][Name]>;

export type Method = "get" | "post" | "put" | "delete";

/** The paths that have this method, without `/agent/`. */
export type Route<M extends Method, Path = keyof paths> = Path extends `/agent/${infer R}`
  ? paths extends Record<Path, Record<M, object>>
    ? R
    : never
  : never;

type OperationAt<M extends Method, R> = R extends string
  ? paths extends Record<`/agent/${R}`, Record<M, infer Operation>>
    ? Operation
    : never
  : never;

export type QueryOf<M extends Method, R> = Query<OperationAt<M, R>>;
type Query<Operation> = Operation extends { parameters: { query?: undefined } }
  ? Record<string, undefined>
  : Operation extends { parameters: { query?: infer Parameters } }
    ? Parameters
    : never;

export type BodyOf<M extends Method, R> = Body<OperationAt<M, R>>;
type Body<Operation> = Operation extends { requestBody?: undefined }
  ? undefined
  : Operation extends { requestBody?: { content: { "application/json": infer Data } } }
    ? WithJson<Data>
    : never;

type DataOf<Operation, MediaType extends string> = Operation extends {
  responses: { 200: { content: Record<MediaType, { data: infer Data }> } };
}
  ? WithJson<Data>
  : never;

export type ReplyOf<M extends Method, R extends Route<M>> = DataOf<OperationAt<M, R>, "application/json">;

export type EventOf<R> = DataOf<OperationAt<"post", R>, "text/event-stream">;

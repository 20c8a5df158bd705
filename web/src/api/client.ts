import { parseJson } from "@/lib/json";
import { createStore } from "@/lib/store";
import { mountUrl } from "./mount";
import type { components, paths } from "./schema.gen";

export type Schemas = components["schemas"];

type Method = "get" | "post" | "put" | "patch" | "delete";
type PathWith<M extends Method> = { [P in keyof paths]: paths[P][M] extends undefined ? never : P }[keyof paths];
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;
type Reply<Operation> = Operation extends { responses: infer R } ? Json<R[keyof R & (200 | 201 | 202 | 204)]> : never;
type Options<Operation> = { signal?: AbortSignal; keepalive?: boolean } & (Operation extends { parameters: infer P }
  ? Pick<P, keyof P & ("path" | "query")>
  : unknown) &
  (Operation extends { requestBody: infer B }
    ? { body: Json<B> | FormData }
    : Operation extends { requestBody?: infer B }
      ? { body?: Json<B> }
      : unknown);
type AnyOptions = { path?: object; query?: object; body?: unknown; signal?: AbortSignal; keepalive?: boolean };

export type QueryOf<P extends PathWith<"get">> = NonNullable<paths[P]["get"]["parameters"]["query"]>;

export const isMissing = (error: Error | null): boolean => error instanceof ApiError && error.status === 404;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly body: Partial<Schemas["ErrorReply"]> & Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export const sessionEnded = createStore(false);
export const csrfToken = createStore("");

function urlOf(template: string, { path = {}, query = {} }: AnyOptions): string {
  const values = new Map(Object.entries(path));
  const url = mountUrl(template.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values.get(name))));
  for (const [key, given] of Object.entries(query)) {
    for (const value of [given ?? []].flat()) url.searchParams.append(key, String(value));
  }
  return url.href;
}

async function send(method: Method, template: string, options: AnyOptions): Promise<Response> {
  const headers = new Headers({ Accept: "application/json" });
  if (method !== "get") headers.set("X-CSRF-Token", csrfToken.get());
  const body = options.body instanceof FormData ? options.body : JSON.stringify(options.body);
  if (typeof body === "string") headers.set("Content-Type", "application/json");
  const request = { method: method.toUpperCase(), headers, body, signal: options.signal, keepalive: options.keepalive };
  const response = await fetch(urlOf(template, options), request).catch((error) => {
    throw options.signal?.aborted ? error : new ApiError("Pilothouse did not answer. Check that it is running.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) sessionEnded.set(true);
  // A proxy in front of the console answers with a page of its own.
  const problem = await response.json().catch(() => null);
  throw new ApiError(problem?.error ?? `The server answered ${response.status}.`, response.status, problem ?? {});
}

function operation<M extends Method>(method: M) {
  return async <P extends PathWith<M>>(path: P, options: Options<paths[P][M]>): Promise<Reply<paths[P][M]>> => {
    const text = await (await send(method, path, options as AnyOptions)).text();
    return (text ? parseJson(text) : undefined) as Reply<paths[P][M]>;
  };
}

/** The only way to the server. Paths, parameters and replies are typed from the OpenAPI document. */
export const api = {
  get: operation("get"),
  post: operation("post"),
  put: operation("put"),
  patch: operation("patch"),
  delete: operation("delete"),
  url: <P extends PathWith<"get">>(path: P, options: Options<paths[P]["get"]>) => urlOf(path, options as AnyOptions),
  file: <P extends PathWith<"get">>(path: P, options: Options<paths[P]["get"]>) =>
    send("get", path, options as AnyOptions),
  stream: <P extends PathWith<"post">>(path: P, options: Options<paths[P]["post"]>) =>
    send("post", path, options as AnyOptions),
};

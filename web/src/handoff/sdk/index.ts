export * from "./browser";
export * from "./error";
export type * from "./types";

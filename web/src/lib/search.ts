import { useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback } from "react";

/** A page's query string. Values stay text, so an id such as 12e345 is never read as a number. */
export type Search = Record<string, string | undefined>;

/** A key that is repeated becomes one value with commas. */
export function parseSearch(query: string): Search {
  const params = new URLSearchParams(query);
  return Object.fromEntries([...params.keys()].map((key) => [key, params.getAll(key).join(",")]));
}

export function stringifySearch(search: Search): string {
  const given = Object.entries(search).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export type UpdateSearch = (changes: Search, options?: { replace?: boolean }) => void;

/** The page's state, which lives in the URL. Setting a key to `undefined` removes it. */
export function useUrlState(): [Search, UpdateSearch] {
  const search: Search = useSearch({ strict: false });
  const navigate = useNavigate();
  const update = useCallback<UpdateSearch>(
    (changes, options) => void navigate({ to: ".", search: (now: Search) => ({ ...now, ...changes }), ...options }),
    [navigate],
  );
  return [search, update];
}

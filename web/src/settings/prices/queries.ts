import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type PriceList = Schemas["PriceList"];
export type Price = Schemas["Price"];

export const RATES = [
  { key: "input", label: "Input", required: true },
  { key: "output", label: "Output", required: true },
  { key: "cached_input", label: "Cached input", required: false },
  { key: "cache_write", label: "Cache write", required: false },
] as const;

export type Rates = Partial<Record<(typeof RATES)[number]["key"], number | null>>;

export const pricesQuery = queryOptions({
  queryKey: ["prices"],
  queryFn: ({ signal }) => api.get("/api/prices", { signal }),
  staleTime: 0,
  meta: refreshOn("prices"),
});

function usePriceChange<T>(mutationFn: (subject: T) => Promise<unknown>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries(pricesQuery),
    meta: { showsOwnError: true },
  });
}

export const useSavePrice = () => usePriceChange((body: Schemas["NewPrice"]) => api.put("/api/prices", { body }));

export const useRemovePrice = () =>
  usePriceChange((price: Price) => api.delete("/api/prices/{id}", { path: { id: price.id } }));

import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { refreshOn } from "@/api/live";
import { changeEvaluation, type Selection } from "@/evaluations/queries";
import type { Launcher } from "@/evaluations/start/launcher";

export type Catalog = Schemas["CatalogRow"];
export type Product = Schemas["ProductRow"];
export type ScenarioSet = Schemas["SetRow"];
export type CatalogDiff = Schemas["CatalogDiff"];

export const DELETING = ["catalogs", "delete"];
// A set's scenarios are read when it is opened.
const OUTLINE = { scenarios: false };
const pathOf = (catalog_id: string) => ({ catalog_id });

export function useMayChange(): boolean {
  const [replaces, edits] = [useCan("replace_scenarios"), useCan("edit_evaluations")];
  return replaces && edits;
}

export const catalogsQuery = queryOptions({
  queryKey: ["catalogs", "list"],
  queryFn: async ({ signal }) => (await api.get("/api/scenario_catalogs", { signal })).catalogs,
  meta: refreshOn("catalog"),
});

export const catalogQuery = (id: string) =>
  queryOptions({
    queryKey: ["catalogs", id, "record"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/scenario_catalogs/{catalog_id}", { path: pathOf(id), query: OUTLINE, signal })).catalog,
    meta: refreshOn("catalog", "agent", "project", "evaluation", "evaluation_run"),
  });

export const scenariosQuery = ({ id, digest }: Catalog, set_id: string) =>
  queryOptions({
    queryKey: ["catalog-sets", set_id, digest],
    async queryFn({ signal }) {
      const path = { catalog_id: id, set_id };
      return (await api.get("/api/scenario_catalogs/{catalog_id}/sets/{set_id}", { path, signal })).set.scenarios ?? [];
    },
  });

export const exportUrl = (id: string) => api.url("/api/scenario_catalogs/{catalog_id}/export", { path: pathOf(id) });

export const documentQuery = ({ id, digest }: Catalog) =>
  queryOptions({
    queryKey: ["catalog-documents", id, digest],
    queryFn: async ({ signal }) =>
      (await api.file("/api/scenario_catalogs/{catalog_id}/export", { path: pathOf(id), signal })).text(),
  });

export const preview = async (body: Schemas["CatalogTrial"]) =>
  (await api.post("/api/scenario_catalogs/preview", { body })).diffs;

/** It settles once the pages show the change, without waiting for the event that announces it. */
function useCatalogMutation<Input, Reply>(mutationFn: (input: Input) => Promise<Reply>, showsOwnError = true) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["catalogs"] }),
    meta: { showsOwnError },
  });
}

export const useImport = () =>
  useCatalogMutation((body: Schemas["CatalogImport"]) => api.post("/api/scenario_catalogs", { query: OUTLINE, body }));

export const useChangeCatalog = (id: string) =>
  useCatalogMutation((body: Schemas["CatalogChanges"]) =>
    api.patch("/api/scenario_catalogs/{catalog_id}", { path: pathOf(id), query: OUTLINE, body }),
  );

export const useSync = (id: string, direction: "push" | "pull") =>
  useCatalogMutation(
    () => api.post("/api/scenario_catalogs/{catalog_id}/sync", { path: pathOf(id), body: { direction } }),
    direction === "pull",
  );

export function setLauncher(catalog_id: string, set_id: string, target: Schemas["SetTarget"], boots: boolean) {
  const path = { catalog_id, set_id };
  return {
    key: JSON.stringify([set_id, target]),
    boots,
    estimate: (selection: Selection, signal?: AbortSignal) =>
      api.post("/api/scenario_catalogs/{catalog_id}/sets/{set_id}/estimate", {
        path,
        body: { ...selection, ...target },
        signal,
      }),
    async keep(changes) {
      const made = await api.post("/api/scenario_catalogs/{catalog_id}/sets/{set_id}/materialize", {
        path,
        body: target,
      });
      await changeEvaluation(made.evaluation.id, changes);
    },
    start: (selection, confirm) =>
      api.post("/api/scenario_catalogs/{catalog_id}/sets/{set_id}/run", {
        path,
        body: { ...selection, ...target, confirm },
      }),
  } satisfies Launcher;
}

export function useDeleteCatalog(id: string, leave: () => Promise<void>) {
  const client = useQueryClient();
  return useMutation({
    mutationKey: DELETING,
    mutationFn: () => api.delete("/api/scenario_catalogs/{catalog_id}", { path: pathOf(id) }),
    async onSuccess() {
      client.removeQueries({ queryKey: catalogsQuery.queryKey });
      await leave();
      client.removeQueries({ queryKey: ["catalogs", id] });
    },
    meta: { showsOwnError: true },
  });
}

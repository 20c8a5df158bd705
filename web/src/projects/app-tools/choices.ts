import { queryOptions } from "@tanstack/react-query";
import { ApiError, api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Model = Schemas["OfferedModel"];
export type Listing = Schemas["AppModelsReply"];
export type Choice = { filterable: string[]; returns: string[] };
/** By the model's name. */
export type Choices = Map<string, Choice>;

/** Null until a boot has listed the models. */
export const listingQuery = (project_id: string) =>
  queryOptions({
    queryKey: ["projects", project_id, "app_models"],
    queryFn: ({ signal }) =>
      api.get("/api/projects/{project_id}/app_models", { path: { project_id }, signal }).catch((error) => {
        if (error instanceof ApiError && error.body.code === "no_app_models") return null;
        throw error;
      }),
    meta: refreshOn("project", "sandbox"),
  });

export const columnsOf = (model: Model) => [
  ...(model.id_type ? [{ name: "id", type: model.id_type }] : []),
  ...model.columns,
];

/** Less what the app no longer has, and in its order. */
export function knownChoices(models: Model[], choices: Choices): Choices {
  const known: Choices = new Map();
  for (const model of models) {
    const choice = choices.get(model.name);
    if (!choice || model.refusal) continue;
    const among = (names: string[]) => columnsOf(model).flatMap(({ name }) => (names.includes(name) ? [name] : []));
    known.set(model.name, { filterable: among(choice.filterable), returns: among(choice.returns) });
  }
  return known;
}

export const savedChoices = (listing: Listing): Choices =>
  new Map(listing.schema_tools.map(({ model, filterable = [], returns }) => [model, { filterable, returns }]));

/** The models and columns that are saved, and that the last boot did not list. */
export function goneFrom(listing: Listing): string[] {
  const saved = savedChoices(listing);
  const known = knownChoices(listing.models, saved);
  return [...saved].flatMap(([model, { filterable, returns }]) => {
    const kept = known.get(model);
    if (!kept) return [model];
    const gone = [...filterable, ...returns].filter((name) => ![...kept.filterable, ...kept.returns].includes(name));
    return [...new Set(gone)].map((name) => `${model}.${name}`);
  });
}

export const asSent = (choices: Choices) => [...choices].map(([model, choice]) => ({ model, ...choice }));

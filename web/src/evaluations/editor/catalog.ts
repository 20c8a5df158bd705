import { useQueries, useQuery } from "@tanstack/react-query";
import { agentQuery } from "@/agents/queries";
import { providersQuery } from "@/settings/providers/queries";
import { candidatesQuery, credentialsQuery } from "./queries";

/** `label` is the name that replays it on its provider, and `model` the one that its generations record. */
type CatalogModel = { provider: string; model: string; label: string };

/** The models of every provider that the agent's replays have credentials for. */
export function useCatalog(agentId: string): CatalogModel[] {
  const agent = useQuery(agentQuery(agentId)).data;
  const own = agent?.provider;
  const providers = useQuery(credentialsQuery(agentId)).data?.model_providers ?? [];
  const ownFirst = providers.toSorted((a, b) => Number(b === own) - Number(a === own));
  const queries = own === undefined ? [] : ownFirst.map((provider) => candidatesQuery(provider, own));
  return useQueries({ queries }).flatMap(({ data }) => {
    if (!data) return [];
    const { provider, models, labels } = data;
    // The name of the agent's own model always means that model, on the agent's provider.
    const isTaken = (model: string) => model === agent?.model && provider !== own;
    return models.map((model, at) => ({
      provider,
      model,
      label: isTaken(model) ? `${provider}/${model}` : (labels?.[at] ?? model),
    }));
  });
}

/** The same models, named for replaying or for sampling. A name that no catalog has stays as it is. */
export function renamed(names: string[], catalog: CatalogModel[], replayed: boolean): string[] {
  const rename = (name: string) => {
    const labelled = catalog.find(({ label }) => label === name);
    return replayed ? (labelled ?? catalog.find(({ model }) => model === name))?.label : labelled?.model;
  };
  return [...new Set(names.map((name) => rename(name) ?? name))];
}

export function useProviderLabel(): (provider: string) => string {
  const rows = useQuery(providersQuery()).data?.provider_keys;
  return (provider) => rows?.find((row) => row.provider === provider)?.label ?? provider;
}

import type { Schemas } from "@/api/client";
import { createStore } from "@/lib/store";
import type { ModelChoice } from "@/settings/providers/model-picker";

type Provider = Schemas["AssistantProvider"];

/** `allowedHost` is where the person agreed to send, so a provider that is pointed elsewhere asks again. */
type Choice = ModelChoice & { allowedHost?: string };

const chosen = createStore<Choice | null>(null);

export type Recipient = ReturnType<typeof useRecipient>;

/** The model that questions go to, and whether its provider is allowed to have them. */
export function useRecipient(providers: Provider[]) {
  const named = (name: string) => providers.find((each) => each.provider === name);
  const startOn = (provider: string) => ({ provider, model: named(provider)?.default_model ?? "" });
  const choice: Choice = chosen.use() ?? startOn(providers[0]?.provider ?? "");
  const provider = named(choice.provider);
  return {
    choice,
    /** Undefined while the chosen one has no credentials. */
    provider,
    allowed: provider !== undefined && choice.allowedHost === provider.host,
    allow: (allowed: boolean) => chosen.set({ ...choice, allowedHost: allowed ? provider?.host : undefined }),
    choose: (next: ModelChoice) =>
      chosen.set(next.provider === choice.provider ? { ...choice, ...next } : startOn(next.provider)),
  };
}

import { api, type Schemas } from "@/api/client";
import { createStore } from "@/lib/store";
import type { ModelChoice } from "@/settings/providers/model-picker";

export type Exchange = { question: string; answer: Schemas["AssistantAnswer"] };

type Conversation = {
  exchanges: Exchange[];
  pending?: { question: string; controller: AbortController };
  /** Why the last question has no answer. */
  problem?: Error;
};

// These live in memory alone, so they outlast a visit to the evidence and end with a reload.
export const conversation = createStore<Conversation>({ exchanges: [] });
export const typed = createStore("");

let prefilled = "";

/** Puts a question in the field, after anything that the person wrote there. */
export function prefill(question: string): void {
  const own = typed.get().replace(prefilled, "").trim();
  prefilled = question;
  typed.set([own, question].filter(Boolean).join("\n\n"));
}

/** Only call it with a provider that the person has allowed. A question that gets no answer goes back in the field. */
export async function ask(question: string, { provider, model }: ModelChoice, mostTurns: number): Promise<void> {
  const { exchanges } = conversation.get();
  const history = exchanges
    .slice(-Math.floor(mostTurns / 2))
    .flatMap(({ question, answer }) => [{ role: "user" as const, content: question }, answer.turn]);
  const controller = new AbortController();
  conversation.set({ exchanges, pending: { question, controller } });
  try {
    const body = { message: question, history, provider, model, consent: { provider } };
    const answer = await api.post("/api/dashboard_assistant", { body, signal: controller.signal });
    conversation.set({ exchanges: [...exchanges, { question, answer }] });
  } catch (error) {
    typed.set([question, typed.get()].filter(Boolean).join("\n\n"));
    conversation.set({ exchanges, problem: controller.signal.aborted ? undefined : (error as Error) });
  }
}

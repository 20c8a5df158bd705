import { useEffect, useRef, useState } from "react";
import { api, type Schemas } from "@/api/client";
import { parseJson } from "@/lib/json";
import type { Answer } from "./draft";

type Event = Schemas["ComparisonEvent"];

/** One model's reply so far. With no `answer` it is under way, unless it was `stopped`. */
export type Outcome = Schemas["ModelChoice"] & { text: string; retrying?: string; answer?: Answer; stopped?: boolean };

async function* eventsOf(response: Response): AsyncGenerator<Event[]> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield lines.filter((line) => line.startsWith("data: ")).map((line) => parseJson(line.slice(6)) as Event);
  }
}

function after(outcome: Outcome, { type, text, answer }: Event): Outcome {
  if (type === "retrying") return { ...outcome, text: "", retrying: text ?? "" };
  if (answer) return { ...outcome, text: answer.text ?? "", retrying: undefined, answer };
  return { ...outcome, text: outcome.text + text, retrying: undefined };
}

export function useComparison() {
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [error, setError] = useState<Error>();
  const [running, setRunning] = useState(false);
  const abort = useRef<AbortController>(null);
  useEffect(() => () => abort.current?.abort(), []);

  async function run(compose: () => Schemas["NewComparison"]) {
    abort.current = new AbortController();
    const { signal } = abort.current;
    setError(undefined);
    setRunning(true);
    try {
      const body = compose();
      const response = await api.stream("/api/playground/runs", { body, signal });
      let latest: Outcome[] = body.models.map((choice) => ({ ...choice, text: "" }));
      setOutcomes(latest);
      try {
        for await (const events of eventsOf(response)) {
          latest = latest.map((outcome, index) => events.filter((one) => one.index === index).reduce(after, outcome));
          if (events.length) setOutcomes(latest);
        }
      } catch {
        // Whatever broke the stream, the replies that it left unfinished tell of it below.
      }
      setOutcomes(latest.map((outcome) => ({ ...outcome, stopped: !outcome.answer })));
      if (latest.some(({ answer }) => !answer)) throw new Error("The connection to Pilothouse broke. Run it again.");
    } catch (problem) {
      if (!signal.aborted) setError(problem as Error);
    }
    setRunning(false);
  }

  return { outcomes, error, running, run, stop: () => abort.current?.abort() };
}

import type { Schemas } from "@/api/client";
import type { Span, Trace } from "../../queries";

export type Message = Schemas["Message"];
export type Part = Schemas["Part"];
type Recorded = Trace["tool_calls"][number];

export type Call = {
  kind: "call";
  spanId: string | null;
  id: string | null;
  name: string;
  arguments: unknown;
  result: unknown;
  error: string | null;
  /** Images and files that came with the result. */
  attachments: Part[];
};

export type Said = { kind: "said"; spanId: string | null; role: Message["role"]; text: string; parts: Part[] };

export type Turn = Said | Call;

/** Ids repeat across turns with some providers and are missing with others, so each key holds a queue. */
class Pending<T extends { id?: string | null; name?: string | null }> {
  private readonly queues = new Map<string, T[]>();
  private readonly taken = new Set<T>();

  add(item: T): void {
    for (const key of [`id ${item.id}`, `name ${item.name}`, "any"]) {
      const queue = this.queues.get(key);
      if (queue) queue.push(item);
      else this.queues.set(key, [item]);
    }
  }

  /** The oldest with this id. Where either side has no id, the name decides, and failing that the order. */
  take({ id, name }: { id?: string | null; name?: string | null }): T | undefined {
    const withId = id ? this.first(`id ${id}`) : undefined;
    const alike = withId ?? this.first(name ? `name ${name}` : "any");
    if (!alike || (!withId && id && alike.id)) return undefined;
    this.taken.add(alike);
    return alike;
  }

  has(item: T): boolean {
    return !this.taken.has(item);
  }

  private first(key: string): T | undefined {
    const queue = this.queues.get(key) ?? [];
    while (queue[0] && this.taken.has(queue[0])) queue.shift();
    return queue[0];
  }
}

const newCall = ({ id, name, arguments: given }: Partial<Part>): Call => ({
  kind: "call",
  spanId: null,
  id: id ?? null,
  name: name ?? "tool",
  arguments: given ?? null,
  result: null,
  error: null,
  attachments: [],
});

/** Messages as a reader follows them: each tool result joins the call that asked for it. */
export function turnsOf(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  const unanswered = new Pending<Call>();
  for (const { role, content, parts, span_id } of messages) {
    const others = parts.filter((part) => part.type !== "tool_call" && part.type !== "tool_result");
    if (role === "tool") {
      const answer: Partial<Part> = parts.find((part) => part.type === "tool_result") ?? {};
      const asked = unanswered.take(answer);
      const call = Object.assign(asked ?? newCall(answer), {
        result: content || null,
        error: answer.error ?? null,
        attachments: others,
      });
      if (!asked) turns.push(call);
      continue;
    }
    turns.push({ kind: "said", spanId: span_id, role, text: content, parts: others });
    for (const call of parts.filter((part) => part.type === "tool_call").map(newCall)) {
      unanswered.add(call);
      turns.push(call);
    }
  }
  return turns;
}

/** The whole run. Tool spans lend calls their timing and outcome; those that no message mentions come last. */
export function conversationOf(trace: Trace, spans: ReadonlyMap<string, Span>): Turn[] {
  const turns = turnsOf(trace.messages);
  const recorded = new Pending<Recorded>();
  for (const call of trace.tool_calls) recorded.add(call);
  const complete = (call: Call, record: Recorded | undefined): Call =>
    Object.assign(call, {
      spanId: record?.span_id ?? null,
      arguments: call.arguments ?? record?.arguments ?? null,
      result: call.result ?? record?.result ?? null,
      error: record?.error ?? call.error,
    });
  for (const turn of turns) if (turn.kind === "call") complete(turn, recorded.take(turn));

  const unmentioned = trace.tool_calls.filter((record) => recorded.has(record));
  return [...turns.filter(isWorthShowing), ...unmentioned.map((record) => complete(newCall(record), record))];

  // A turn with no words of its own still heads the calls of the model call that made it.
  function isWorthShowing(turn: Turn): boolean {
    return (
      turn.kind === "call" || turn.text !== "" || turn.parts.length > 0 || spans.get(turn.spanId ?? "")?.type !== "tool"
    );
  }
}

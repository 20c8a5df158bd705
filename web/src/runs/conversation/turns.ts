import type { Schemas } from "@/api/client";

export type Message = Schemas["ConversationMessage"];

/** A tool call, with the message that holds its outcome once it has one. */
export type Call = { key: string; name: string; arguments: unknown; outcome?: Message };

export type Turn = {
  message: Message;
  calls: Call[];
  /** It goes on from the turn before, with no words of its own. */
  continues: boolean;
  endsRun: boolean;
};

/** Puts each tool's result with the call that asked for it. A result whose call is not among these stands alone. */
export function turnsOf(messages: readonly Message[]): Turn[] {
  const turns: Turn[] = [];
  const open = new Map<string, Call>();
  const lastOfRun = new Map<string, Turn>();
  for (const message of messages) {
    const answers = `${message.run_id} ${message.tool_call_id}`;
    const answered = message.role === "tool" && open.get(answers);
    if (answered) {
      answered.outcome = message;
      open.delete(answers);
      continue;
    }
    const calls = message.tool_calls.map(({ id, name, arguments: given }, index) => {
      const call: Call = { key: `${index}`, name, arguments: given };
      open.set(`${message.run_id} ${id}`, call);
      return call;
    });
    if (message.role === "tool") {
      calls.push({
        key: "own",
        name: message.tool_name ?? "tool",
        arguments: message.tool_arguments,
        outcome: message,
      });
    }
    const before = turns.at(-1)?.message;
    const wordless = message.role === "assistant" && !message.content && calls.length > 0;
    const follows = before?.role === "assistant" && before.run_id === message.run_id;
    const turn = { message, calls, continues: message.role === "tool" || (wordless && follows), endsRun: false };
    turns.push(turn);
    if (message.run_id) lastOfRun.set(message.run_id, turn);
  }
  for (const turn of lastOfRun.values()) turn.endsRun = true;
  return turns;
}

/** Changes when the turn would be drawn differently. Its objects cannot tell, as each read makes new ones. */
export const revisionOf = ({ message, calls, continues }: Turn): string =>
  [message.id, message.content_checksum, continues, ...calls.map((call) => call.outcome?.id)].join();

const STRETCH = 17;

/** Turns in stretches, which are cut by id and not by place, so that they stay the same as earlier turns come in. */
export function stretchesOf(turns: Turn[]): Map<Message["id"], Turn[]> {
  let first: Message["id"] = "start";
  return Map.groupBy(turns, ({ message: { id } }) => {
    if (Number(id) % STRETCH === 0) first = id;
    return first;
  });
}

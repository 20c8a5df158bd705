import { useMemo, useState } from "react";
import { formatCount } from "@/lib/format";
import { Button } from "@/ui/button";
import { TurnView } from "./turn";
import { type Message, turnsOf } from "./turns";

const SHOWN_AT_FIRST = 4;
const STEP = 20;

/** One span's messages. A call resends its whole history, so the latest turns show first. */
export function MessageList({ messages }: { messages: Message[] }) {
  const turns = useMemo(() => turnsOf(messages), [messages]);
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  const first = Math.max(0, turns.length - limit);
  return (
    <div className="flex flex-col gap-4">
      {first > 0 && <Button onClick={() => setLimit(limit + STEP)}>Show earlier turns ({formatCount(first)})</Button>}
      {turns.slice(first).map((turn, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a turn's place is its identity
        <TurnView key={first + index} turn={turn} />
      ))}
    </div>
  );
}

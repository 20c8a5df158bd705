import { memo, useState } from "react";
import { plural } from "@/lib/format";
import { formatSecond } from "@/lib/time";
import { Reply } from "@/runs/blocks/reply";
import { Speaker, Typed } from "@/runs/conversation/speaker";
import { Scroller } from "@/runs/workbench/scroller";
import { Button } from "@/ui/button";
import { Value } from "@/ui/code";
import { Time } from "@/ui/time";
import type { Reel } from "./reel";

// A seek renders every message shown, so they are few until more are asked for.
const PAGE = 20;
const ROLES = new Map<string, "user" | "assistant" | "tool">([
  ["user", "user"],
  ["person", "user"],
  ["assistant", "assistant"],
  ["tool", "tool"],
]);

/** The first `count` messages. */
export const Conversation = memo(function Conversation({ reel, count }: { reel: Reel; count: number }) {
  const [most, setMost] = useState(PAGE);
  const hidden = Math.max(0, count - most);
  return (
    <Scroller first={most} sent={count} reveal={undefined}>
      {count === 0 && (
        <p className="m-auto pt-5 text-muted">
          {reel.messages.length ? "Nothing has been said yet." : "This session has no messages."}
        </p>
      )}
      {hidden > 0 && (
        <div className="self-center pt-3">
          <Button size="sm" onClick={() => setMost(most + PAGE)}>
            Show {plural(Math.min(hidden, PAGE), "earlier message")}
          </Button>
        </div>
      )}
      {reel.messages.slice(hidden, count).map(({ key, entry }) => (
        <Message key={key} entry={entry} />
      ))}
    </Scroller>
  );
});

const Message = memo(function Message({ entry }: { entry: Reel["messages"][number]["entry"] }) {
  const role = ROLES.get(entry.role) ?? "system";
  const said = (
    <span className="text-sm text-muted">
      {entry.role === "person" && `${entry.label} · `}
      <Time at={entry.start} format={formatSecond} />
    </span>
  );
  return (
    <Speaker as={role} beside={said}>
      {role === "assistant" && <Reply text={entry.content} />}
      {role === "tool" && <Value value={entry.content} />}
      {(role === "user" || role === "system") && <Typed by={role} text={entry.content} />}
    </Speaker>
  );
});

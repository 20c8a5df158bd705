import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ChevronRight, CircleCheck, CircleDashed, CircleX } from "lucide-react";
import type { Schemas } from "@/api/client";
import { Card } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import { TONE_TEXT } from "@/ui/tone";

type Item = Schemas["ChecklistItem"];

/** What a later step will miss, as opposed to what only some projects use. */
const WANTED = ["run_commands", "model_credentials", "browser"];

/** What needs doing shows at once, and the rest is a click away. */
export function Checklist({ checklist: { ready, items } }: { checklist: Schemas["Checklist"] }) {
  const wanting = items.filter(({ key, ok, blocking }) => !ok && (blocking || WANTED.includes(key)));
  const others = items.filter((item) => !wanting.includes(item));
  const summary = wanting.length ? `${others.length} more checks` : "This console has all that a project needs";
  return (
    <Card>
      {wanting.length > 0 && (
        <div className="space-y-2.5 border-b p-3">
          <p className="font-medium">{ready ? "You can start now, and see to this later" : "See to this first"}</p>
          <Items items={wanting} />
        </div>
      )}
      <details className="group">
        <summary className="flex h-9 cursor-pointer list-none items-center gap-2 px-3 text-soft -outline-offset-2 hover:bg-hover">
          <ChevronRight className="text-muted group-open:rotate-90" />
          {summary}
        </summary>
        <div className="px-3 pt-1 pb-3">
          <Items items={others} />
        </div>
      </details>
    </Card>
  );
}

function Items({ items }: { items: Item[] }) {
  return (
    <ul className="space-y-2">
      {items.map(({ key, label, ok, blocking, fix, page }) => {
        const [Icon, tone, state] = ok
          ? ([CircleCheck, "success", "Holds"] as const)
          : blocking
            ? ([CircleX, "danger", "Needed"] as const)
            : ([CircleDashed, "neutral", "Optional"] as const);
        return (
          <li key={key} className="flex gap-2">
            <Icon role="img" aria-label={state} className={clsx("mt-0.75", TONE_TEXT[tone])} />
            <div className="min-w-0">
              {label}
              {fix && (
                <p className="text-sm text-muted wrap-anywhere">
                  <ServerMessage text={fix} />{" "}
                  {page && (
                    <Link to={page} className="link">
                      Set it up
                    </Link>
                  )}
                </p>
              )}
            </div>
          </li>
        );
      })}
    </ul>
  );
}

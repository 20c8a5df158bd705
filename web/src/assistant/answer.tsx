import { useNavigate } from "@tanstack/react-router";
import { ArrowRight, Bot, Info } from "lucide-react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { Speaker, Typed } from "@/runs/conversation/speaker";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { CopyButton } from "@/ui/copy-button";
import { Markdown } from "@/ui/markdown";
import { Evidence } from "./evidence";

export function Answer({ answer }: { answer: Schemas["AssistantAnswer"] }) {
  const { cards, drafts, steps, limitations } = answer;
  const read = new Set(steps.map(({ title, ok }) => (ok ? title : `${title} (failed)`)));
  const beside = (
    <>
      <span className="truncate font-mono text-xs text-muted">{answer.model}</span>
      <CopyButton text={answer.answer} label="Copy the answer" />
    </>
  );
  return (
    <Speaker as="assistant" beside={beside}>
      <div className="space-y-3">
        {read.size > 0 && <p className="text-sm text-muted wrap-anywhere">{[...read].join(" · ")}</p>}
        <Markdown text={answer.answer} />
        {drafts.map((draft) => (
          <Draft key={draft.name + draft.instructions} draft={draft} />
        ))}
        {cards.length > 0 && <Evidence cards={cards} />}
        {limitations.length > 0 && (
          <ul aria-label="Limits of this answer" className="space-y-1 text-sm text-muted">
            {limitations.map((limitation) => (
              <li key={limitation} className="flex gap-1.5">
                <Info className="mt-0.5" />
                {limitation}
              </li>
            ))}
          </ul>
        )}
      </div>
    </Speaker>
  );
}

function Draft({ draft }: { draft: Schemas["AgentDraft"] }) {
  const navigate = useNavigate();
  const mayCreate = useCan("edit_agents");
  return (
    <article aria-label={`Draft: ${draft.name}`} className="overflow-hidden rounded-lg border wrap-anywhere">
      <div className="space-y-2 p-3">
        <div className="flex items-center gap-2">
          <Bot className="text-muted" />
          <p className="flex-1 font-semibold">{draft.name}</p>
          <Badge tone="accent">Not saved</Badge>
        </div>
        {draft.description && <p className="text-soft">{draft.description}</p>}
        <div className="border-l-2 pl-2.5 text-soft">
          <Typed by="system" text={draft.instructions} />
        </div>
      </div>
      <div className="flex flex-wrap items-center gap-2 border-t bg-sunken px-3 py-2 text-sm text-muted">
        <p className="min-w-40 flex-1">
          {draft.model} · {draft.tools.length ? `Tools: ${draft.tools.join(", ")}` : "No tools"}
        </p>
        {mayCreate ? (
          <Button onClick={() => navigate({ to: "/agents/new", state: { agentDraft: draft } })}>
            Review in the builder
            <ArrowRight />
          </Button>
        ) : (
          <p>Creating it needs the edit_agents permission.</p>
        )}
      </div>
    </article>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Crosshair, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Agent } from "@/agents/queries";
import { useCan } from "@/api/console";
import { Button, IconButton } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { Card, Group, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { EndpointDialog, RemoveDialog } from "./dialogs";
import { type Target, targetQuery } from "./queries";
import { TryTarget } from "./try-target";

const ENDPOINT = `POST  {"messages": [{"role": "user", "content": "Where is order 1042?"}], "model": "gpt-5-mini"}
200   {"output": "It arrives on Friday."}`;

export function TargetTab({ agent }: { agent: Agent }) {
  const query = useQuery(targetQuery(agent.id));
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const mayChange = useCan("manage_settings");
  const close = () => setDialog(undefined);
  return (
    <Loaded query={query}>
      {(target) => (
        <>
          <Section
            title="Target"
            description="This agent runs elsewhere. An evaluation sends each scenario to its target, where its tools really run."
          >
            <Card>
              {target ? (
                <Saved target={target} onChange={mayChange && target.kind === "http" ? setDialog : undefined} />
              ) : (
                <EmptyState
                  icon={Crosshair}
                  title="It has no target yet"
                  description={
                    mayChange
                      ? "Give it an HTTP endpoint here, or a Python function in code."
                      : "Saving an endpoint takes the manage_settings permission."
                  }
                >
                  {mayChange && (
                    <Button variant="primary" onClick={() => setDialog("edit")}>
                      Add an endpoint
                    </Button>
                  )}
                </EmptyState>
              )}
            </Card>
          </Section>
          {target && <TryTarget key={target.url} agentId={agent.id} />}
          {target?.kind !== "function" && <Contract slug={agent.slug} />}
          {dialog === "edit" && <EndpointDialog agentId={agent.id} target={target} onClose={close} />}
          {dialog === "remove" && <RemoveDialog agentId={agent.id} onClose={close} />}
        </>
      )}
    </Loaded>
  );
}

function Saved({ target, onChange }: { target: Target; onChange?: (dialog: "edit" | "remove") => void }) {
  const headers = target.header_names.length ? `With the headers ${target.header_names.join(", ")}` : "With no headers";
  return (
    <div className="flex items-center gap-2 px-4 py-3">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-mono text-sm font-medium">{target.url ?? target.function}</p>
        <p className="text-sm text-muted">
          {target.kind === "http" ? headers : "A Python function. Change it in its add_target call."}
        </p>
      </div>
      {onChange && (
        <>
          <Button icon={Pencil} onClick={() => onChange("edit")}>
            Change
          </Button>
          <IconButton icon={Trash2} label="Remove the target" onClick={() => onChange("remove")} />
        </>
      )}
    </div>
  );
}

function Contract({ slug }: { slug: string }) {
  return (
    <Section title="What a target does">
      <Group title="An endpoint takes the messages and the model, and answers">
        <Snippet code={ENDPOINT} label="Copy the example" />
        <p className="text-sm text-muted">
          Each request has a <code>traceparent</code> header. OpenTelemetry’s server instrumentation continues that
          trace, and its spans give the evaluation the tool calls, tokens and cost.
        </p>
      </Group>
      <Group title="Or, where the console is mounted in your app, a function">
        <Snippet code={`console.add_target("${slug}", answer)  # def answer(prompt, model) -> str`} />
      </Group>
    </Section>
  );
}

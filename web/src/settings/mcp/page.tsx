import { Link } from "@tanstack/react-router";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { MANAGE_KEYS, useCreateKey } from "@/settings/keys/queries";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Snippet, SnippetSteps } from "@/ui/code";
import { CheckField, FormError } from "@/ui/field";
import { Card, Column, Page, Section } from "@/ui/page";
import { Tabs } from "@/ui/tabs";
import { recipes } from "./recipes";

type Scopes = NonNullable<Schemas["NewApiKey"]["scopes"]>;

const FOR_THE_LOOP: Scopes = ["evals:write", "traces:read", "agents:write"];
const FOR_RUNS: Scopes = ["workflows:run", "runs:read"];
const FIRST_REQUEST =
  "Use Pilothouse to run my agent’s evaluation. Read the traces of what fails, fix the cause, run it again, and show me the comparison.";

export default function CodingAgentsPage() {
  const endpoint = `${useConsole().base_url}/mcp`;
  const [search, update] = useUrlState();
  const creation = useCreateKey();
  const tabs = recipes(endpoint, creation.data?.token ?? "YOUR_API_KEY").map(({ steps, ...tab }) => ({
    ...tab,
    content: <SnippetSteps steps={steps} />,
  }));

  return (
    <Page title="Coding agents">
      <Column>
        <Section
          title="Endpoint"
          description="This console is an MCP server. A coding agent can run an evaluation, read the failing trace, change the agent and prove the change."
        >
          <Snippet code={endpoint} label="Copy the endpoint" />
        </Section>
        <Section title="1. Make a key" description="The endpoint always needs one. Calls run as the key’s creator.">
          <KeyStep creation={creation} />
        </Section>
        <Section title="2. Connect your coding agent">
          <Card>
            <Tabs
              label="Coding agents"
              tabs={tabs}
              value={search.client}
              onChange={(client) => update({ client }, { replace: true })}
            />
          </Card>
        </Section>
        <Section
          title="3. Give it work"
          description="Ask in your own words, or use Copy fix prompt on a run that failed."
        >
          <Snippet code={FIRST_REQUEST} label="Copy the request" />
        </Section>
      </Column>
    </Page>
  );
}

function KeyStep({ creation }: { creation: ReturnType<typeof useCreateKey> }) {
  const allowed = useCan(MANAGE_KEYS);
  const [mayRun, setMayRun] = useState(false);
  const scopes = mayRun ? [...FOR_THE_LOOP, ...FOR_RUNS] : FOR_THE_LOOP;
  const described = new Map(useConsole().scopes.map((scope) => [scope.name, scope.description]));

  if (creation.data) {
    return (
      <Callout tone="success" title="Your key is in the snippets below">
        <p>
          Copy one now: the key is not shown again. You can revoke it under{" "}
          <Link to="/settings/keys" className="link">
            API keys
          </Link>
          .
        </p>
      </Callout>
    );
  }
  return (
    <Card>
      <ul aria-label="The key’s scopes" className="space-y-1.5 px-4 py-3 text-sm">
        {scopes.map((scope) => (
          <li key={scope} className="flex gap-3">
            <code className="w-26 shrink-0 font-medium">{scope}</code>
            <span className="text-muted">{described.get(scope)}</span>
          </li>
        ))}
      </ul>
      <div className="space-y-3 border-t px-4 py-3">
        {creation.error && <FormError error={creation.error} />}
        {allowed ? (
          <div className="flex flex-wrap items-center justify-between gap-3">
            <CheckField checked={mayRun} onChange={() => setMayRun(!mayRun)}>
              Also let it run agents outside evaluations
            </CheckField>
            <Button
              variant="primary"
              icon={KeyRound}
              disabled={creation.isPending}
              onClick={() => creation.mutate({ name: "Coding agent", scopes })}
            >
              Create a key and fill it in
            </Button>
          </div>
        ) : (
          <p className="text-soft">Ask someone who manages this console for a key with these scopes.</p>
        )}
      </div>
    </Card>
  );
}

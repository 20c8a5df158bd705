import { KeyRound } from "lucide-react";
import { useCan, useConsole } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { MANAGE_KEYS, useCreateKey } from "@/settings/keys/queries";
import { Dot } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { SnippetSteps } from "@/ui/code";
import { FormError } from "@/ui/field";
import { Card, Column } from "@/ui/page";
import { Tabs } from "@/ui/tabs";
import { recipes } from "./recipes";
import { LastRefusal, type Refusal } from "./refusal";

export default function ConnectGuide({ first, refusal }: { first: boolean; refusal: Refusal | null }) {
  const { base_url, needs_key } = useConsole();
  const [search, update] = useUrlState();
  const creation = useCreateKey();
  const key = needs_key ? (creation.data?.token ?? "YOUR_API_KEY") : null;

  const tabs = recipes(base_url, key).map(({ value, label, steps }) => ({
    value,
    label,
    content: <SnippetSteps steps={steps} />,
  }));

  return (
    <Column>
      <div className="space-y-4">
        <div className="space-y-1">
          <h2 className="text-xl font-semibold tracking-tight">
            {first ? "Send your first trace" : "Send traces from an app"}
          </h2>
          <p className="text-muted">
            Pilothouse speaks OpenTelemetry. Point an agent at it, and its runs show here as conversations, with tokens
            and cost.
          </p>
        </div>
        {refusal && <LastRefusal refusal={refusal} />}
        {needs_key && <KeyStep creation={creation} />}
        <Card>
          <Tabs
            label="Ways to send a trace"
            tabs={tabs}
            value={search.via}
            onChange={(via) => update({ via }, { replace: true })}
          />
          {first && (
            <p role="status" className="flex items-center gap-2 border-t bg-sunken px-4 py-2.5 text-soft">
              <Dot tone="accent" pulse />
              Waiting for a trace. This page turns into the list when one comes.
            </p>
          )}
        </Card>
      </div>
    </Column>
  );
}

function KeyStep({ creation }: { creation: ReturnType<typeof useCreateKey> }) {
  const allowed = useCan(MANAGE_KEYS);
  if (creation.data) {
    return (
      <Callout tone="success" title="Your key is in the snippets below">
        <p>It can only send traces. Copy it now: it is not shown again.</p>
      </Callout>
    );
  }
  return (
    <Callout tone="accent" title="This console takes traces only with a key">
      {creation.error && <FormError error={creation.error} />}
      {allowed ? (
        <Button
          variant="primary"
          icon={KeyRound}
          disabled={creation.isPending}
          onClick={() => creation.mutate({ name: "Trace ingest", scopes: ["traces:write"] })}
        >
          Create a key and fill it in
        </Button>
      ) : (
        <p>Ask whoever runs this console for a key with the scope traces:write.</p>
      )}
    </Callout>
  );
}

import { AppWindow, Play } from "lucide-react";
import { useCan } from "@/api/console";
import { Button } from "@/ui/button";
import { CheckField, Form } from "@/ui/field";
import { ServerMessage } from "@/ui/server-message";
import { EmptyState } from "@/ui/states";
import type { Sandbox } from "../queries";
import { type BrowserReply, useStartBrowser } from "./queries";

const GROUPS = [
  ["testing", "Testing: check texts, elements and values"],
  ["vision", "Vision: click and drag by coordinates"],
  ["pdf", "PDF: print the page"],
] as const;
const PURPOSE =
  "It opens this sandbox's app and no other site. You can use it here, and runs against the sandbox can drive it while you watch.";

type Props = { sandbox: Sandbox; offer: Omit<BrowserReply, "browser">; isStarting: boolean };

export function StartBrowser({ sandbox, offer, isStarting }: Props) {
  const [start, may] = [useStartBrowser(sandbox.id), useCan("run_commands")];
  const hindrance =
    sandbox.status !== "ready"
      ? "The sandbox has stopped, so there is no app to open."
      : (offer.unavailable_because ?? (may ? null : "Starting one needs the permission run_commands."));
  const submit = (values: FormData) =>
    start.mutate({
      mode: values.has("headed") ? "headed" : "headless",
      capabilities: GROUPS.map(([group]) => group).filter((group) => values.has(group)),
    });
  return (
    <EmptyState
      icon={AppWindow}
      title="No browser is running"
      description={<ServerMessage text={hindrance ?? PURPOSE} />}
    >
      {!hindrance && (
        <div className="w-full max-w-xs text-left">
          <Form onSubmit={submit} error={start.error}>
            <fieldset className="space-y-1.5">
              <legend className="text-sm font-medium text-soft">More tools for agents</legend>
              {GROUPS.map(([group, label]) => (
                <CheckField key={group} name={group}>
                  {label}
                </CheckField>
              ))}
            </fieldset>
            {offer.modes.includes("headed") && (
              <CheckField name="headed">Open a window where the console runs</CheckField>
            )}
            <div className="grid">
              <Button type="submit" variant="primary" icon={Play} disabled={start.isPending || isStarting}>
                Start browser
              </Button>
            </div>
          </Form>
        </div>
      )}
    </EmptyState>
  );
}

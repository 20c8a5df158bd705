import { useQuery } from "@tanstack/react-query";
import { Plug, Plus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Card, Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { type Server, serversQuery } from "../queries";
import { useHours, WindowControl } from "../window";
import { CatalogCard } from "./catalog";
import { NeedsCommands, RemoveDialog, ServerDialog } from "./dialogs";
import { ServerItem } from "./server";

export default function McpServicesPage() {
  const query = useQuery(serversQuery(useHours()));
  return (
    <Page title="MCP Services" actions={<WindowControl />}>
      <Loaded query={query}>{(list) => <Services list={list} />}</Loaded>
    </Page>
  );
}

const packageOf = (entry: Schemas["CatalogEntry"]) => entry.url ?? entry.args?.find((word) => word !== "-y") ?? "";

function Services({ list }: { list: Schemas["ServerList"] }) {
  const [, update] = useUrlState();
  const mayManage = useCan("manage_settings");
  const mayRunCommands = useCan("run_commands");
  const [editing, setEditing] = useState<{ server?: Server; credentials?: Record<string, string> }>();
  const [removing, setRemoving] = useState<Server>();
  const yours = list.servers.filter((server) => server.saved || server.status !== "available");
  const add = mayManage && (
    <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
      Add a server
    </Button>
  );

  return (
    <Column>
      <Section
        title="Your servers"
        description="Add a server here, then choose its tools on an agent’s Tools tab."
        action={add}
      >
        <Card>
          {yours.length ? (
            <ul className="divide-y">
              {yours.map((server) => (
                <ServerItem
                  key={server.key}
                  server={server}
                  onEdit={() => setEditing({ server })}
                  onRemove={() => setRemoving(server)}
                />
              ))}
            </ul>
          ) : (
            <EmptyState
              icon={Plug}
              title="No servers yet"
              description="Add your own by its URL or its command, or take one from the catalog below."
            />
          )}
        </Card>
      </Section>
      <Section
        title="Catalog"
        description="Each package is pinned to the version shown. It is downloaded when it first starts, and runs on the console’s machine."
      >
        {mayManage && !mayRunCommands && <NeedsCommands />}
        <ul className="grid gap-3 md:grid-cols-2">
          {list.catalog.map((entry) => {
            const server = list.servers.find(({ key }) => key === entry.key);
            return (
              server && (
                <CatalogCard
                  key={entry.key}
                  server={{ ...server, name: entry.name }}
                  description={entry.description}
                  source={packageOf(entry)}
                  onSetUp={() => setEditing({ server, credentials: entry.credentials })}
                />
              )
            );
          })}
        </ul>
      </Section>
      {editing && (
        <ServerDialog
          {...editing}
          onSaved={(server) => update({ server }, { replace: true })}
          onClose={() => setEditing(undefined)}
        />
      )}
      {removing && <RemoveDialog server={removing} onClose={() => setRemoving(undefined)} />}
    </Column>
  );
}

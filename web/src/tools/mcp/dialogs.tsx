import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useConsole } from "@/api/console";
import { plural } from "@/lib/format";
import { Callout } from "@/ui/callout";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { Segmented } from "@/ui/segmented";
import { toast } from "@/ui/toast";
import type { Server } from "../queries";
import { lineOf, wordsOf } from "./command-line";
import { useMayManage, useRemoveServer, useSaveServer } from "./mutations";
import { changesOf, type NamedValue, NamedValues } from "./values";

const TRANSPORTS = [
  { value: "http", label: "URL" },
  { value: "stdio", label: "Command" },
] as const;

export function announce(server: Schemas["SavedServer"]): void {
  if (server.error) toast(`Saved ${server.name}, but could not connect to it`, "danger");
  else toast(`Connected to ${server.name}, which has ${plural(server.tools.length, "tool")}`);
}

type Props = {
  /** The server to change, or what is known of one that is not saved yet. */
  server?: Server;
  credentials?: Record<string, string>;
  onSaved: (key: string) => void;
  onClose: () => void;
};

export function ServerDialog({ server, credentials = {}, onSaved, onClose }: Props) {
  const exists = server?.saved ?? false;
  const savedNames = server ? [...server.header_names, ...server.env_names] : [];
  const [transport, setTransport] = useState(server?.transport ?? "http");
  const [rows, setRows] = useState<NamedValue[]>(() =>
    [
      ...savedNames.map((name) => ({ name, saved: true })),
      ...Object.entries(credentials).map(([name, example]) => ({ name, example })),
    ].map((row, id) => ({ ...row, id, value: "" })),
  );
  const allowed = useMayManage()(transport);
  const saving = useSaveServer(exists);

  function save(form: FormData) {
    const text = (name: string) => String(form.get(name) ?? "");
    const [command, ...args] = wordsOf(text("command"));
    const values = changesOf(rows, savedNames);
    const how = transport === "http" ? { url: text("url"), headers: values } : { command, args, env: values };
    const about = {
      key: server?.saved ? server.key : text("key"),
      name: text("name") || null,
      description: server?.description,
    };
    saving.mutate(
      { ...about, ...how },
      {
        onSuccess({ server: saved }) {
          announce(saved);
          onSaved(saved.key);
          onClose();
        },
      },
    );
  }

  return (
    <Dialog title={server ? `${exists ? "Change" : "Add"} ${server.name}` : "Add an MCP server"} onClose={onClose}>
      <Form error={saving.error} onSubmit={save}>
        <div className="grid auto-cols-fr grid-flow-col gap-3">
          {!exists && (
            <Field
              label="Key"
              name="key"
              required
              maxLength={40}
              placeholder="orders"
              hint="Agents name it by this"
              defaultValue={server?.key}
            />
          )}
          <Field label="Name" name="name" maxLength={100} placeholder="Same as the key" defaultValue={server?.name} />
        </div>
        {!server?.transport && (
          <Segmented label="Reached by" value={transport} options={TRANSPORTS} onChange={setTransport} />
        )}
        {transport === "http" ? (
          <Field
            key="url"
            label="URL"
            name="url"
            type="url"
            required
            placeholder="https://mcp.example.com/mcp"
            hint="It must speak streamable HTTP"
            defaultValue={server?.url ?? ""}
          />
        ) : (
          <Field
            key="command"
            label="Command"
            name="command"
            required
            spellCheck={false}
            placeholder="python /srv/orders_server.py"
            hint="It runs on the console’s machine, with no shell. Quote what has spaces."
            defaultValue={server?.command ? lineOf([server.command, ...server.args]) : ""}
          />
        )}
        <NamedValues noun={transport === "http" ? "Header" : "Variable"} rows={rows} onChange={setRows} />
        {!allowed && <NeedsCommands />}
        <Submit onCancel={onClose} disabled={saving.isPending || !allowed}>
          {saving.isPending ? "Connecting…" : "Save and connect"}
        </Submit>
      </Form>
    </Dialog>
  );
}

export function NeedsCommands() {
  return (
    <Callout tone="neutral" title="A server that runs as a command needs more rights">
      <p>
        {useConsole().needs_key ? (
          <>
            Ask whoever runs this console for the permission <code>run_commands</code>.
          </>
        ) : (
          <>Open the link that the console printed as it started, which carries the operator token.</>
        )}
      </p>
    </Callout>
  );
}

export function RemoveDialog({ server, onClose }: { server: Server; onClose: () => void }) {
  const removal = useRemoveServer();
  const agents = server.configured_by.join(", ");
  const effect = agents ? `Runs of ${agents} will fail until you take it off them.` : "No agent has it.";
  return (
    <ConfirmDialog
      title={`Remove ${server.name}?`}
      description={`Its saved ${server.url ? "headers" : "variables"} are deleted, and its traces stay. ${effect}`}
      action="Remove"
      state={removal}
      onConfirm={() => removal.mutateAsync(server.key).then(onClose, () => undefined)}
      onClose={onClose}
    />
  );
}

import { Plus, Trash2 } from "lucide-react";
import { useUrlState } from "@/lib/search";
import { Button, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Field, TextArea } from "@/ui/field";
import { Group } from "@/ui/page";
import { Tabs } from "@/ui/tabs";
import { Speaker } from "../conversation/speaker";
import { type Draft, newTool, patched, type Tool, type Update } from "./draft";
import { Messages } from "./messages";

const SETTINGS = [
  { name: "temperature", label: "Temperature", min: 0, max: 2, step: 0.1 },
  { name: "max_tokens", label: "Max tokens", min: 1, step: 1 },
  { name: "top_p", label: "Top p", min: 0, max: 1, step: 0.05 },
] as const;

type Props = { draft: Draft; update: Update };

export function PromptEditor({ draft, update, notes }: Props & { notes: string[] }) {
  const [search, setSearch] = useUrlState();
  const conversation = (
    <>
      <div className="space-y-2 pb-4 empty:hidden">
        {notes.map((note) => (
          <Callout key={note} tone="warning" title={note} />
        ))}
      </div>
      <div className="-mt-4">
        <Speaker as="system">
          <TextArea
            label="Instructions"
            placeholder="Instructions for the model"
            value={draft.instructions}
            onChange={({ target: { value } }) => update(() => ({ instructions: value }))}
          />
        </Speaker>
        <Messages messages={draft.messages} update={update} />
      </div>
    </>
  );
  const tabs = [
    { value: "messages", label: "Messages", count: draft.messages.length, content: conversation },
    { value: "tools", label: "Tools", count: draft.tools.length, content: <Tools draft={draft} update={update} /> },
    { value: "settings", label: "Settings", content: <Settings draft={draft} update={update} /> },
  ];
  return (
    <Tabs
      fill
      label="Prompt"
      tabs={tabs}
      value={search.tab}
      onChange={(tab) => setSearch({ tab }, { replace: true })}
    />
  );
}

function Tools({ draft, update }: Props) {
  return (
    <div className="space-y-4">
      <p className="text-muted">
        The models are told of these tools. None runs: a call that they ask for is only shown.
      </p>
      {draft.tools.map((tool) => (
        <ToolEditor key={tool.key} tool={tool} update={update} />
      ))}
      <Button size="sm" icon={Plus} onClick={() => update(({ tools }) => ({ tools: [...tools, newTool()] }))}>
        Add a tool
      </Button>
    </div>
  );
}

function ToolEditor({ tool, update }: { tool: Tool; update: Update }) {
  const change = (changes: Partial<Tool>) => update(({ tools }) => ({ tools: patched(tools, tool.key, changes) }));
  return (
    <fieldset aria-label={`Tool ${tool.name}`} className="min-w-0 space-y-2 rounded-lg border bg-sunken p-3">
      <div className="grid grid-cols-[1fr_auto] items-end gap-1.5">
        <Field label="Name" value={tool.name} onChange={(event) => change({ name: event.target.value })} />
        <IconButton
          icon={Trash2}
          label={`Remove ${tool.name || "this tool"}`}
          onClick={() => update(({ tools }) => ({ tools: tools.filter((one) => one.key !== tool.key) }))}
        />
      </div>
      <TextArea
        label="Description"
        placeholder="What it does, and when to use it"
        value={tool.description}
        onChange={(event) => change({ description: event.target.value })}
      />
      <div className="font-mono text-sm">
        <TextArea
          label="Parameters, as a JSON Schema"
          spellCheck={false}
          value={tool.parameters}
          onChange={(event) => change({ parameters: event.target.value })}
        />
      </div>
    </fieldset>
  );
}

function Settings({ draft, update }: Props) {
  return (
    <>
      <div className="grid grid-cols-3 gap-3">
        {SETTINGS.map(({ name, ...field }) => (
          <Field
            key={name}
            {...field}
            type="number"
            placeholder="Default"
            value={draft.settings[name]}
            onChange={({ target: { value } }) =>
              update(({ settings }) => ({ settings: { ...settings, [name]: value } }))
            }
          />
        ))}
      </div>
      <p className="mt-2 text-sm text-muted">
        Anthropic and most of OpenAI’s reasoning models take no temperature or top p, so those are left out for them.
      </p>
      <Group title="Response format">
        <div className="font-mono text-sm">
          <TextArea
            label="Response format"
            spellCheck={false}
            placeholder='{"type": "json_object"}'
            value={draft.responseFormat}
            onChange={({ target: { value } }) => update(() => ({ responseFormat: value }))}
          />
        </div>
        <p className="text-sm text-muted">
          Empty for text. A schema goes as <code>{'{"type": "json_schema", "json_schema": {"schema": …}}'}</code>.
        </p>
      </Group>
    </>
  );
}

import { Plus, Trash2, Wrench, X } from "lucide-react";
import { memo, useState } from "react";
import { formatCount } from "@/lib/format";
import { Button, IconButton } from "@/ui/button";
import { TextArea } from "@/ui/field";
import { Media } from "@/ui/media";
import { Speaker } from "../conversation/speaker";
import { type Call, keyed, type Message, patched, type Update, without } from "./draft";

const STEP = 30;

export function Messages({ messages, update }: { messages: Message[]; update: Update }) {
  const [hidden, setHidden] = useState(Math.max(0, messages.length - STEP));
  const add = (role: "user" | "assistant") => update((draft) => ({ messages: [...draft.messages, keyed({ role })] }));
  return (
    <div>
      {hidden > 0 && (
        <div className="grid pt-4">
          <Button onClick={() => setHidden(Math.max(0, hidden - STEP))}>
            Show earlier messages ({formatCount(hidden)})
          </Button>
        </div>
      )}
      {messages.slice(hidden).map((message) => (
        <MessageEditor key={message.key} message={message} update={update} />
      ))}
      <div className="flex flex-wrap gap-1.5 pt-4 pl-7.5">
        <Button size="sm" icon={Plus} onClick={() => add("user")}>
          User turn
        </Button>
        <Button size="sm" icon={Plus} onClick={() => add("assistant")}>
          Assistant turn
        </Button>
      </div>
    </div>
  );
}

const MessageEditor = memo(function MessageEditor({ message, update }: { message: Message; update: Update }) {
  const { key, role, content = "", files = [], tool_calls: calls = [] } = message;
  const change = (changes: Partial<Message>) =>
    update((draft) => ({ messages: patched(draft.messages, key, changes) }));
  const changeCall = (call: Call, text: string) =>
    change({ tool_calls: calls.map((one) => (one === call ? { ...one, arguments: text } : one)) });
  const isResult = role === "tool";
  const beside = isResult ? (
    <code className="truncate text-sm text-muted">{message.tool_name}</code>
  ) : (
    <span className="ml-auto">
      <IconButton
        size="sm"
        icon={Trash2}
        label={calls.length ? "Delete this turn and its results" : "Delete this turn"}
        onClick={() => update((draft) => ({ messages: without(draft.messages, key) }))}
      />
    </span>
  );
  const [hasText] = useState(Boolean(content) || !calls.length);
  return (
    <Speaker as={role} beside={beside}>
      {hasText && (
        <div className={isResult ? "font-mono text-sm" : undefined}>
          <TextArea
            label={isResult ? `Result of ${message.tool_name}` : `Text of the ${role} turn`}
            placeholder={isResult ? "What the tool would return" : "Write a message"}
            value={content}
            onChange={(event) => change({ content: event.target.value })}
          />
        </div>
      )}
      {calls.map((call) => (
        <div key={call.id} className="space-y-1 font-mono text-sm">
          <p className="flex items-center gap-1.5 font-semibold wrap-anywhere">
            <Wrench className="text-muted" />
            {call.name}
          </p>
          <TextArea
            label={`Arguments of ${call.name}`}
            spellCheck={false}
            value={call.arguments}
            onChange={(event) => changeCall(call, event.target.value)}
          />
        </div>
      ))}
      {files.map((file, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: one file may be there twice
        <div key={index} className="flex items-start gap-1">
          <div className="min-w-0">
            <Media kind={file.kind ?? "file"} url={file.url} />
          </div>
          <IconButton
            size="sm"
            icon={X}
            label="Remove this file"
            onClick={() => change({ files: files.filter((one) => one !== file) })}
          />
        </div>
      ))}
    </Speaker>
  );
});

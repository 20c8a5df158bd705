import clsx from "clsx";
import { Flag, Hand, Play, X } from "lucide-react";
import { type FormEvent, type ReactNode, type RefObject, useState } from "react";
import logo from "@/shell/logo.svg";
import { Dot } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { CONTROL } from "@/ui/field";
import { ServerMessage } from "@/ui/server-message";
import type { Tone } from "@/ui/tone";
import { takesInput } from "./screen";
import type { Session } from "./session";

export type Labels = { interrupt: string; resume: string };

type Standing = [tone: Tone, word: string, detail?: string];

function standingOf(session: Session): Standing {
  const { connection, status, picture, isPaused, checkpoint, isHeldByOther } = session;
  if (connection.state === "ended") return ["neutral", "Ended"];
  if (connection.state === "disconnected") return ["danger", "Disconnected"];
  if (connection.state === "reconnecting") return ["warning", "Reconnecting"];
  if (connection.state === "connecting" || (picture !== "current" && !status?.dialog)) return ["neutral", "Connecting"];
  const mine = status?.control === "mine" ? "You have control" : "Click the page to take control";
  const who = isHeldByOther ? "Someone else has control" : takesInput(session) ? mine : undefined;
  if (checkpoint) return ["warning", "Waiting for a person", who];
  if (status?.run_id === null) return ["success", "Live", who ?? "No run drives it"];
  if (isPaused) return ["warning", "Paused", who];
  if (status?.intervention?.state === "requested") return ["warning", "Pausing", "The agent is finishing its action"];
  if (status?.intervention || status?.human_action) return ["accent", "Resuming"];
  if (status?.status === "awaiting_input") return ["warning", "Waiting", "The agent has asked a question"];
  return ["success", "Live", status && "The agent has control"];
}

type Props = { session: Session; labels: Labels; hasProblem: boolean; footer: RefObject<HTMLDivElement | null> };

/** Under the picture: the checkpoint, the logo, the state, and whichever control the grant and that state allow. */
export function Controls({ session, labels, hasProblem, footer }: Props) {
  const { checkpoint, error } = session;
  const [tone, word, detail]: Standing = hasProblem ? ["neutral", "Not connected"] : standingOf(session);
  return (
    <div ref={footer} tabIndex={-1} className="relative shrink-0 border-t bg-surface">
      {error && (
        <div className="floating absolute inset-x-2 bottom-full mx-auto mb-2 flex max-w-md items-center gap-2 py-1 pr-1 pl-3">
          <p role="alert" className="flex-1 text-sm text-danger wrap-anywhere">
            <ServerMessage text={error.message} />
          </p>
          <IconButton size="sm" icon={X} label="Dismiss" onClick={session.dismissError} />
        </div>
      )}
      {checkpoint && (
        <div className="flex gap-2 border-b bg-warning-wash px-3 py-2">
          <Flag className="mt-0.75 text-warning" />
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <p tabIndex={0} className="max-h-24 flex-1 overflow-y-auto font-medium whitespace-pre-wrap wrap-anywhere">
            {checkpoint.instructions}
          </p>
        </div>
      )}
      <div className="flex min-h-11 flex-wrap-reverse items-center gap-x-3 gap-y-2 px-3 py-2">
        <div className="flex min-w-0 items-center gap-3">
          <img src={logo} alt="Pilothouse" title="Pilothouse" className="size-5" />
          <p role="status" className="flex min-w-0 items-center gap-1.5 whitespace-nowrap text-sm">
            <Dot tone={tone} pulse={word.endsWith("ing")} />
            <span className="font-medium">{word}</span>
            {detail && <span className="truncate text-muted"> · {detail}</span>}
          </p>
        </div>
        <Control session={session} labels={labels} />
      </div>
    </div>
  );
}

function Control({ session, labels }: Pick<Props, "session" | "labels">) {
  const { status, checkpoint, isPaused, isHeldByOther, isBusy, has, may, command } = session;
  // Held here, it outlasts a lost connection and a renewed grant.
  const draft = useState("");
  if (!session.isLive) return null;
  if (checkpoint) {
    const respond = (text: string) => command((browser) => browser.humanInput(checkpoint.checkpoint_id, text));
    return (
      may("human_input") && (
        <Message draft={draft} label="Your response" required onSend={respond}>
          <Button variant="primary" type="submit" disabled={isBusy}>
            Send response
          </Button>
        </Message>
      )
    );
  }
  if (status?.run_id === null) {
    return (
      status.control === "mine" &&
      has("resume") && (
        <span className="ml-auto flex pointer-coarse:*:h-9">
          <Button disabled={isBusy} onClick={() => command((browser) => browser.resume())}>
            Release control
          </Button>
        </span>
      )
    );
  }
  if (isPaused) {
    const resume = (text: string) => command((browser) => browser.resume(text || undefined));
    return (
      may("resume") && (
        <Message draft={draft} label="Guidance for the agent" onSend={resume}>
          <Button variant="primary" type="submit" icon={Play} disabled={isBusy}>
            {labels.resume}
          </Button>
        </Message>
      )
    );
  }
  const isChanging = Boolean(status?.intervention || status?.human_action);
  return (
    has("interrupt") && (
      <span className="ml-auto flex pointer-coarse:*:h-9">
        <Button
          icon={Hand}
          disabled={isBusy || isChanging || isHeldByOther}
          onClick={() => command((browser) => browser.interrupt())}
        >
          {labels.interrupt}
        </Button>
      </span>
    )
  );
}

type MessageProps = {
  label: string;
  required?: boolean;
  draft: [string, (text: string) => void];
  onSend: (text: string) => Promise<boolean>;
  children: ReactNode;
};

function Message({ label, required, draft: [text, setText], onSend, children }: MessageProps) {
  async function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    if (await onSend(text.trim())) setText("");
  }
  return (
    <form onSubmit={submit} className="flex min-w-0 flex-1 basis-72 justify-end gap-2 pointer-coarse:*:h-9">
      <input
        value={text}
        onChange={({ target }) => setText(target.value)}
        required={required}
        maxLength={10_000}
        autoComplete="off"
        aria-label={label}
        placeholder={required ? label : `${label} (optional)`}
        className={clsx(CONTROL, "h-7 max-w-md px-2.5")}
      />
      {children}
    </form>
  );
}

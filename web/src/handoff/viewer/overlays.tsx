import { CircleOff, type LucideIcon, RotateCw, Unplug, Upload } from "lucide-react";
import { type ReactNode, useRef } from "react";
import logo from "@/shell/logo.svg";
import { Button } from "@/ui/button";
import { Actions, Field, Form } from "@/ui/field";
import { ServerMessage } from "@/ui/server-message";
import type { Dialog } from "../sdk";
import type { Session } from "./session";

const ENDINGS: Record<string, string> = {
  ACCESS_EXPIRED: "This access has expired",
  ACCESS_REVOKED: "This access was revoked",
  ACCESS_ENDED: "This live view has ended",
};

/** Why there is no grant to connect with. */
export type Problem = { title: string; message: string };

type Props = { session: Session; problem?: Problem; onRenew?: () => void };

/** What lies over the picture: why it is not live, or else what the page is asking. */
export function Overlay({ session, problem, onRenew }: Props) {
  const { connection, status, picture } = session;
  if (problem) return <Stopped icon={CircleOff} {...problem} onReconnect={onRenew} />;
  if (connection.state === "ended") {
    const title = ENDINGS[connection.code] ?? "The live view cannot be shown";
    return <Stopped icon={CircleOff} title={title} message={connection.message} onReconnect={onRenew} />;
  }
  if (connection.state === "disconnected") {
    const message = "The run goes on as it was. Reconnecting does not resume the agent.";
    return <Stopped icon={Unplug} title="The connection is lost" message={message} onReconnect={session.reconnect} />;
  }
  if (connection.state === "reconnecting") return <Loader text="Reconnecting…" />;
  // A dialog stops its page, which then may send no frame.
  if (session.isLive && status?.dialog)
    return <PageDialog key={status.dialog.message} dialog={status.dialog} session={session} />;
  if (picture !== "current") return <Loader text="Connecting to the browser…" />;
  return status?.file_chooser ? <FileChooser session={session} /> : null;
}

function Loader({ text }: { text: string }) {
  return (
    <div data-loader className="absolute inset-0 flex flex-col items-center justify-center gap-3">
      <span className="relative grid size-16 place-items-center">
        <span className="absolute inset-0 rounded-full border-2 border-line-strong border-t-accent-solid motion-safe:animate-spin" />
        <img src={logo} alt="" className="size-8" />
      </span>
      <p className="rounded-md bg-canvas px-2 py-0.5 text-sm text-soft">{text}</p>
    </div>
  );
}

function Sheet({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="absolute inset-0 flex overflow-y-auto bg-scrim/50 p-3">
      <div
        role="alertdialog"
        aria-label={label}
        className="floating z-0! m-auto w-full max-w-sm space-y-2 p-4 wrap-anywhere"
      >
        {children}
      </div>
    </div>
  );
}

function Stopped({
  icon: Icon,
  title,
  message,
  onReconnect,
}: Problem & { icon: LucideIcon; onReconnect?: () => void }) {
  return (
    <Sheet label={title}>
      <p className="flex items-center gap-2 font-semibold">
        <Icon className="text-muted" />
        {title}
      </p>
      <p className="text-soft">
        <ServerMessage text={message} />
      </p>
      {onReconnect && (
        <Actions>
          <Button variant="primary" icon={RotateCw} onClick={onReconnect}>
            Reconnect
          </Button>
        </Actions>
      )}
    </Sheet>
  );
}

function PageDialog({ dialog, session: { may, command, isBusy } }: { dialog: Dialog; session: Session }) {
  const answer = (accept: boolean, text?: string) => command((browser) => browser.answerDialog(accept, text));
  return (
    <Sheet label="The page says">
      <p className="text-sm text-muted">The page says</p>
      <p className="max-h-40 overflow-y-auto whitespace-pre-wrap">
        {dialog.type === "beforeunload" ? "Leave this page? Changes may not be saved." : dialog.message}
      </p>
      {may("answer_dialog") && (
        <Form onSubmit={(values) => answer(true, values.get("text")?.toString())}>
          {dialog.type === "prompt" && (
            <Field label="Your answer" name="text" defaultValue={dialog.default_value} autoFocus />
          )}
          <Actions>
            {dialog.type !== "alert" && (
              <Button disabled={isBusy} onClick={() => answer(false)}>
                Cancel
              </Button>
            )}
            <Button variant="primary" type="submit" disabled={isBusy}>
              OK
            </Button>
          </Actions>
        </Form>
      )}
    </Sheet>
  );
}

function FileChooser({ session: { status, may, command, isBusy } }: { session: Session }) {
  const chooser = useRef<HTMLInputElement>(null);
  if (!may("upload")) return null;
  const isMany = status?.file_chooser === "many";
  const title = isMany ? "The page asks for files" : "The page asks for a file";
  const upload = (files: File[]) => command((browser) => browser.upload(files));
  return (
    <Sheet label={title}>
      <p className="font-semibold">{title}</p>
      <p className="text-soft">What you choose on this device is sent to the page in the agent’s browser.</p>
      <input
        ref={chooser}
        type="file"
        hidden
        multiple={isMany}
        onChange={({ target }) => {
          void upload([...(target.files ?? [])]);
          target.value = "";
        }}
      />
      <Actions>
        <Button disabled={isBusy} onClick={() => upload([])}>
          Cancel
        </Button>
        <Button variant="primary" icon={Upload} disabled={isBusy} onClick={() => chooser.current?.click()}>
          {isBusy ? "Sending…" : "Choose…"}
        </Button>
      </Actions>
    </Sheet>
  );
}

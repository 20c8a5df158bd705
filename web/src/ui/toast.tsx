import { CircleAlert, CircleCheck } from "lucide-react";
import { createStore } from "@/lib/store";
import { ServerMessage } from "./server-message";
import { TONE_TEXT } from "./tone";

type Toast = { id: number; message: string; tone: "success" | "danger" };

const SHOWN_MS = { success: 3500, danger: 8000 };
const toasts = createStore<Toast[]>([]);
let lastId = 0;

export function toast(message: string, tone: Toast["tone"] = "success"): void {
  const id = ++lastId;
  toasts.set([...toasts.get(), { id, message, tone }]);
  setTimeout(() => toasts.set(toasts.get().filter((shown) => shown.id !== id)), SHOWN_MS[tone]);
}

export function Toaster() {
  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed right-5 bottom-5 left-5 z-60 flex flex-col items-end gap-2"
    >
      {toasts.use().map(({ id, message, tone }) => {
        const Icon = tone === "success" ? CircleCheck : CircleAlert;
        return (
          <p key={id} className="floating flex max-w-sm items-center gap-2 px-3 py-2 wrap-anywhere">
            <Icon className={TONE_TEXT[tone]} />
            <span>
              <ServerMessage text={message} />
            </span>
          </p>
        );
      })}
    </div>
  );
}

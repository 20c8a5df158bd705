import { useState } from "react";
import type { Schemas } from "@/api/client";
import { drafts } from "@/api/live";
import { isWorking } from "./queries";

/**
 * The reply as far as it has streamed. The server empties it just before the stored turn can be read, and the stored
 * turn may also come first, so each is held until the other has taken its place.
 */
export function useDraft({ run, messages }: Schemas["RunPage"]): string {
  const streamed = drafts.use()[run.id] ?? "";
  const replies = messages.filter((message) => message.role === "assistant");
  const attempt = `${run.id} ${replies.length} ${run.logs.filter((entry) => entry.status === "error").length}`;
  const [held, hold] = useState({ text: streamed, attempt });
  if (streamed && streamed !== held.text) hold({ text: streamed, attempt });

  const text = held.attempt === attempt ? held.text : streamed;
  return isWorking(run.status) && !replies.at(-1)?.content.startsWith(text) ? text : "";
}

import type { Schemas } from "@/api/client";

export function Transcript(_: { messages: Schemas["ConversationMessage"][] }) {
  return null;
}

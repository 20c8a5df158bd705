import type { Schemas } from "@/api/client";

export function RequestCard(_: { request: Schemas["InputRequestRow"]; linkToRun?: boolean }) {
  return null;
}

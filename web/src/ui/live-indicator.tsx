import { connected } from "@/api/live";
import { Dot } from "./badge";

export function LiveIndicator({ detail, title }: { detail?: string; title?: string }) {
  const live = connected.use();
  return (
    <span title={title} className="flex items-center gap-1.5 whitespace-nowrap text-sm text-muted">
      <Dot tone={live ? "success" : "warning"} pulse={!live} />
      {live ? "live" : "reconnecting"}
      {detail && ` · ${detail}`}
    </span>
  );
}

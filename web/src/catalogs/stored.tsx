import { Check, PencilLine } from "lucide-react";
import { formatUtc } from "@/lib/time";
import { Badge } from "@/ui/badge";
import type { Catalog } from "./queries";

export function StoredBadge({ catalog: { synced, synced_at } }: { catalog: Catalog }) {
  const title = synced_at ? `Written to storage ${formatUtc(synced_at)}` : undefined;
  return (
    <Badge tone={synced ? "success" : "warning"} icon={synced ? Check : PencilLine} title={title}>
      {synced ? "In storage" : synced_at ? "Edited since stored" : "Not in storage"}
    </Badge>
  );
}

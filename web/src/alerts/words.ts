import { Hash, Mail, Webhook } from "lucide-react";
import type { Alert, Channel } from "./queries";

export const KINDS = {
  slack: { label: "Slack", icon: Hash },
  webhook: { label: "Webhook", icon: Webhook },
  mail: { label: "Mail", icon: Mail },
} as const;

export type NoticeType = Channel["notices"][number];

export const NOTICES: Record<NoticeType, { short: string; long: string }> = {
  "input_request.waiting": { short: "Waiting runs", long: "A run waits for an approval, an answer or its browser" },
  "evaluation.finished": { short: "Finished evaluations", long: "An evaluation finishes" },
  "evaluation.regressed": { short: "Regressions", long: "A scenario that passed now fails" },
  "alert.firing": { short: "Firing alerts", long: "An alert fires" },
  "alert.recovered": { short: "Recoveries", long: "An alert recovers" },
};

export const toldBy = (alert: Alert, channels: Channel[]): Channel[] =>
  channels.filter(
    ({ id, notices, paused }) => !paused && (alert.channel_ids?.includes(id) ?? notices.includes("alert.firing")),
  );

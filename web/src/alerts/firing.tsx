import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { BellRing } from "lucide-react";
import { formatDayMinute } from "@/lib/time";
import { PathLink } from "@/ui/path-link";
import { Time } from "@/ui/time";
import { alertsQuery } from "./queries";

const MOST_SHOWN = 3;

/** A strip of the alerts that fire, for the top of another page. */
export function FiringAlerts() {
  const firing = useQuery(alertsQuery).data?.filter(({ state }) => state === "firing") ?? [];
  if (!firing.length) return null;
  return (
    <section aria-label="Firing alerts" className="flex shrink-0 gap-2 border-b bg-danger-wash px-4 py-1.5 text-sm">
      <BellRing className="mt-0.5 text-danger" />
      <ul className="min-w-0 flex-1 space-y-0.5 text-soft wrap-anywhere">
        {firing.slice(0, MOST_SHOWN).map((alert) => (
          <li key={alert.id} title={alert.description}>
            <PathLink path={alert.path} className="font-medium text-ink hover:underline">
              {alert.name}
            </PathLink>{" "}
            is firing: {alert.reading}
            {alert.firing_since && (
              <>
                , since <Time at={alert.firing_since} format={formatDayMinute} />
              </>
            )}
          </li>
        ))}
      </ul>
      <Link to="/alerts" className="shrink-0 self-start font-medium text-ink underline">
        {firing.length > MOST_SHOWN ? `All ${firing.length} alerts` : "Alerts"}
      </Link>
    </section>
  );
}

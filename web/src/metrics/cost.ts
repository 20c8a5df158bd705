import { formatCost, NONE } from "@/lib/format";
import type { Report } from "./queries";

/** A sum of nothing is not known to be free while some calls have no price. */
export const formatKnownCost = (dollars: number, report: Report): string =>
  dollars === 0 && report.totals.unpriced_calls > 0 ? NONE : formatCost(dollars);

import type { TraceFilter } from "./queries";

/** What an export or a deletion applies to. */
export type Target = { ids: string[] } | { filter: TraceFilter };

/** Ids travel in the URL, and WSGI servers refuse a request line past 4 KB. */
export const IDS_PER_REQUEST = 60;

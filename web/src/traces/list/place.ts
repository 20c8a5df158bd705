import type { Search } from "@/lib/search";

/** Where the reader was on leaving the list for a trace, so that coming back lands on the same row. */
export const lastPlace = { search: {} as Search, list: "", offset: 0, traceId: null as string | null };

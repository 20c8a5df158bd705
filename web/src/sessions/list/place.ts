import type { Search } from "@/lib/search";

/** The list's filters and page, for the way back from a replay. */
export const lastPlace: { search: Search } = { search: {} };

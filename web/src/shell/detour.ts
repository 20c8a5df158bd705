import type { ReactNode } from "react";
import { createStore } from "@/lib/store";

/** A bar that a page leaves over the pages that it sends a person on to, with the way back. */
export const detour = createStore<ReactNode>(null);

import { queryOptions, useQuery, useQueryClient } from "@tanstack/react-query";
import { ApiError, type Schemas } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import type { Tool } from "@/handoff/sdk";
import { recall, remember } from "@/handoff/storage";

type Grant = Schemas["BrowserGrant"];

const WATCHING: Tool[] = ["status", "stream"];
const STEERING: Tool[] = [
  ...WATCHING,
  "interrupt",
  "resume",
  "human_input",
  "input",
  "select_tab",
  "close_tab",
  "answer_dialog",
  "upload",
  "go_back",
  "reload",
];
const LIFE_SECONDS = 3600;
const RENEW_AFTER_MS = (LIFE_SECONDS - 120) * 1000;
const RETRY_MS = 1000;
const RETRIES = 8;

/** Whose browser it is. A grant is kept under `id`. */
export type BrowserOwner = {
  id: string;
  issue: (body: Schemas["NewBrowserGrant"]) => Promise<Grant>;
  revoke: (access_id: string) => Promise<unknown>;
  hasEnded: () => Promise<boolean>;
};

type Kept = { grant: Grant; at: number };

const mayPass = (error: Error) =>
  error instanceof ApiError && (error.body.code === "BROWSER_NOT_READY" || error.status === 0 || error.status >= 500);

/** Control belongs to a grant, so the same one is kept across a reload. */
const grantQuery = (owner: BrowserOwner, key: string, allowed_tools: Tool[]) =>
  queryOptions({
    queryKey: ["browser-grant", key],
    gcTime: 0,
    retry: (failures, error) => failures < RETRIES && mayPass(error),
    retryDelay: RETRY_MS,
    refetchInterval: 30_000,
    async queryFn(): Promise<Kept> {
      const kept: Kept | null = JSON.parse(recall(key) ?? "null");
      if (kept && Date.now() - kept.at < RENEW_AFTER_MS) return kept;
      const grant = await owner.issue({ allowed_tools, expires_in: LIFE_SECONDS, max_fps: 30 });
      const fresh = { grant, at: Date.now() };
      remember(key, JSON.stringify(fresh));
      // The old one would keep control from the new. If this fails, it expires in a moment.
      if (kept) await owner.revoke(kept.grant.access_id).catch(() => undefined);
      return fresh;
    },
  });

/** The console's own grant for a browser, with every tool that its viewer uses and this person may have. */
export function useBrowserAccess(owner: BrowserOwner) {
  const client = useQueryClient();
  const { user } = useConsole();
  const maySteer = useCan("take_over_browser");
  const key = `grant.${JSON.stringify([owner.id, user, maySteer])}`;
  const query = grantQuery(owner, key, maySteer ? STEERING : WATCHING);
  const { data, error, isFetching } = useQuery(query);

  /** With a code, access has ended by itself. A revocation stands until a person asks. */
  async function renew(code?: string) {
    if (isFetching || code === "ACCESS_REVOKED") return;
    remember(key, null);
    // A grant that is refused as soon as it is issued must not be replaced in a loop.
    const isSpent = code === "ACCESS_ENDED" || code === "ACCESS_EXPIRED";
    if (code && !isSpent && data && Date.now() - data.at < RETRIES * RETRY_MS) return;
    // The stream may hear of the end before the page does, and the page's own read may predate it.
    if (!(await owner.hasEnded().catch(() => false))) await client.resetQueries({ queryKey: query.queryKey });
  }

  return { grant: data?.grant, error: data ? null : error, renew };
}

import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { History } from "lucide-react";
import { useState } from "react";
import { plural } from "@/lib/format";
import type { Search } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { conversationsQuery, MOST_LISTED } from "./queries";

type Props = { agentId: string; current: string | undefined };

export function ConversationList({ agentId, current, onOpen }: Props & { onOpen?: () => void }) {
  const query = useQuery(conversationsQuery(agentId));
  return (
    <Loaded query={query}>
      {(conversations) => (
        <nav aria-label="Conversations" className="space-y-px p-1.5">
          {!conversations.length && <p className="px-2.5 py-2 text-sm text-muted">Conversations are kept here.</p>}
          {conversations.map(({ id, preview, message_count, action_name, is_default, last_activity_at }) => (
            <Link
              key={id}
              to="."
              search={({ provider, model }: Search) => ({ conversation: id, provider, model })}
              onClick={onOpen}
              className={clsx("block rounded-md px-2.5 py-1.5", id === current ? "bg-pressed" : "hover:bg-hover")}
            >
              <span className="block truncate font-medium">
                {preview.input ?? preview.output ?? (message_count ? "No text" : "Empty conversation")}
              </span>
              <span className="block truncate text-sm text-muted">
                <Time at={last_activity_at} format={formatDayMinute} /> · {plural(message_count, "message")}
                {action_name !== "ask" && ` · ${action_name}`}
                {is_default && " · default"}
              </span>
            </Link>
          ))}
          {conversations.length === MOST_LISTED && (
            <Link to="/interactions" search={{ agent_id: agentId }} className="link block px-2.5 py-1.5 text-sm">
              Older ones are under Interactions
            </Link>
          )}
        </nav>
      )}
    </Loaded>
  );
}

/** For screens with no room for the list beside the conversation. */
export function ConversationsButton(props: Props) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <span className="flex xl:hidden">
      <Button icon={History} onClick={() => setOpen(true)}>
        <span className="max-sm:sr-only">Conversations</span>
      </Button>
      {open && (
        <Dialog title="Conversations" layout="palette" onClose={close}>
          <ConversationList {...props} onOpen={close} />
        </Dialog>
      )}
    </span>
  );
}

import { Link, useNavigate } from "@tanstack/react-router";
import { CopyPlus, Ellipsis, Play } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { Button, buttonStyle } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Menu } from "@/ui/menu";
import { toast } from "@/ui/toast";
import { leftOut } from "../left-out";
import { type Agent, useChangeAgent, useDeleteAgent, useDuplicateAgent } from "../queries";

export function AgentCommands({ agent }: { agent: Agent }) {
  const mayEdit = useCan("edit_agents");
  const navigate = useNavigate();
  const change = useChangeAgent(agent.id, false);
  const duplication = useDuplicateAgent(agent.id);
  const [deleting, setDeleting] = useState(false);
  const observed = agent.status === "observed";

  const duplicate = () =>
    duplication.mutate(undefined, {
      onSuccess({ agent: copy, left_out_tools }) {
        toast(`Made ${copy.name}.${leftOut(left_out_tools)}`);
        void navigate({ to: "/agents/$agentId", params: { agentId: copy.id }, search: { tab: "instructions" } });
      },
    });
  const move = (status: Agent["status"], label: string, hint: string) => ({
    label,
    hint,
    onSelect: () => change.mutate(() => ({ agent: { status } })),
  });
  const archive = move("archived", "Archive", "Hides it from the list and from other agents");
  const copy = { label: "Duplicate", hint: "A draft with the saved configuration", onSelect: duplicate };
  const items = {
    draft: [move("active", "Mark as active", "Tells your team that it is in use"), copy, archive],
    active: [move("draft", "Mark as draft", "Tells your team that it is not ready"), copy, archive],
    archived: [move("active", "Unarchive", "Brings it back as active"), copy],
    observed: [],
  }[agent.status];

  return (
    <>
      {mayEdit && (
        <Menu
          label="More"
          trigger={<Button icon={Ellipsis} aria-label="More" />}
          items={[...items, { label: "Delete…", onSelect: () => setDeleting(true) }]}
        />
      )}
      {observed ? (
        mayEdit && (
          <Button variant="primary" icon={CopyPlus} disabled={duplication.isPending} onClick={duplicate}>
            Make a runnable copy
          </Button>
        )
      ) : (
        <Link to="/agents/$agentId/run" params={{ agentId: agent.id }} className={buttonStyle({ variant: "primary" })}>
          <Play />
          Run Agent
        </Link>
      )}
      {deleting && <DeleteDialog agent={agent} onClose={() => setDeleting(false)} />}
    </>
  );
}

function DeleteDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const navigate = useNavigate();
  const deletion = useDeleteAgent(agent.id, () => {
    toast(`Deleted ${agent.name}`);
    return navigate({ to: "/agents", replace: true, ignoreBlocker: true });
  });
  const goes = `Its ${plural(agent.version_count, "version")}, and all its runs, conversations, memories and attachments go for good. Its traces stay.`;
  const comesBack = agent.declared_as ? " While your code declares it, it comes back at the next start." : "";
  return (
    <ConfirmDialog
      title={`Delete ${agent.name}?`}
      description={agent.status === "observed" ? "Its traces stay, and the next one brings it back." : goes + comesBack}
      action="Delete"
      state={deletion}
      onConfirm={() => deletion.mutate()}
      onClose={onClose}
    />
  );
}

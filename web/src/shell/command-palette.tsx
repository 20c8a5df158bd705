import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Bot, CornerDownRight, FlaskConical, Play, Plus, Search } from "lucide-react";
import { agentNamesQuery } from "@/agents/names";
import { api } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { Dialog } from "@/ui/dialog";
import { type Choice, Picker } from "@/ui/picker";
import { useNavigation } from "./navigation";
import { setTheme, THEMES } from "./theme";

const TRACE_ID = /^[0-9a-f]{8}[0-9a-f-]{0,28}$/i;

function useRecords() {
  const enabled = !useConsole().traces_only;
  const evaluations = useQuery({
    queryKey: ["palette-evaluations"],
    queryFn: async ({ signal }) => (await api.get("/api/evaluations", { query: { limit: 200 }, signal })).evaluations,
    enabled,
    staleTime: 0,
  });
  return {
    agents: useQuery({ ...agentNamesQuery, enabled }).data ?? [],
    evaluations: evaluations.data ?? [],
    mayCreate: useCan("edit_evaluations") && enabled,
  };
}

export function CommandPalette({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const command = (choice: Omit<Choice, "onPick">, run: () => unknown): Choice => ({
    ...choice,
    onPick() {
      onClose();
      run();
    },
  });

  const records = useRecords();
  const pages = useNavigation().flatMap(({ group, pages }) =>
    pages.map(({ to, label, icon }) => command({ label, icon, hint: group }, () => navigate({ to }))),
  );
  const agents = records.agents.flatMap(({ id: agentId, label, status }) => {
    const open = command({ label: `Open ${label}`, icon: Bot, hint: "Agent" }, () =>
      navigate({ to: "/agents/$agentId", params: { agentId } }),
    );
    const run = command({ label: `Run ${label}`, icon: Play, hint: "Workbench" }, () =>
      navigate({ to: "/agents/$agentId/run", params: { agentId } }),
    );
    return status === "observed" ? [open] : [open, run];
  });
  const evaluations = records.evaluations.map(({ id: evaluationId, name, agent }) =>
    command({ label: `Open ${name} (${agent.slug})`, icon: FlaskConical, hint: "Evaluation" }, () =>
      navigate({ to: "/evaluations/$evaluationId", params: { evaluationId } }),
    ),
  );
  const create = command({ label: "New evaluation", icon: Plus }, () => navigate({ to: "/evaluations/new" }));
  const themes = THEMES.map(({ value, label, icon }) =>
    command({ label: `${label} theme`, icon, hint: "Appearance" }, () => setTheme(value)),
  );

  function fromText(text: string): Choice[] {
    const open = command({ label: `Open trace ${text}`, icon: CornerDownRight }, () =>
      navigate({ to: "/traces/$traceId", params: { traceId: text } }),
    );
    const search = command({ label: `Search traces for “${text}”`, icon: Search }, () =>
      navigate({ to: "/traces", search: { q: text } }),
    );
    return TRACE_ID.test(text) ? [open, search] : [search];
  }

  return (
    <Dialog title="Command palette" layout="palette" onClose={onClose}>
      <Picker
        large
        label="Go to a page or an agent, paste a trace id or search"
        choices={[...pages, ...(records.mayCreate ? [create] : []), ...themes, ...agents, ...evaluations]}
        fromText={fromText}
      />
    </Dialog>
  );
}

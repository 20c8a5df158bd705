import { useQuery } from "@tanstack/react-query";
import { ArrowUp, ChevronRight } from "lucide-react";
import { agentNamesQuery } from "@/agents/names";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Select } from "@/ui/field";

export function AgentSelect({ value = "", onChange }: { value?: string; onChange: (id?: string) => void }) {
  const agents = useQuery(agentNamesQuery).data ?? [];
  return (
    <Select label="Agent" value={value} onChange={(event) => onChange(event.target.value || undefined)}>
      <option value="">All agents</option>
      {value && !agents.some(({ id }) => id === value) && <option value={value}>One agent</option>}
      {agents.map(({ id, label, status }) => (
        <option key={id} value={id}>
          {status === "observed" ? `${label} (observed)` : label}
        </option>
      ))}
    </Select>
  );
}

/** Turns the pages of a list whose cursor is `before` in the URL. */
export function Pager({ next }: { next: string | null }) {
  const [{ before }, update] = useUrlState();
  return (
    <div className="flex justify-center gap-2 border-t pt-4 pb-12">
      {before && <Button onClick={() => update({ before: undefined })}>Back to the newest</Button>}
      {next && (
        <Button onClick={() => update({ before: next })}>
          Older
          <ChevronRight />
        </Button>
      )}
    </div>
  );
}

/** Floats over a list that is held still while newer rows wait. */
export function NewActivity({ onShow }: { onShow: () => void }) {
  return (
    <div className="sticky top-0 z-20 flex h-0 justify-center">
      <div className="mt-10 h-fit animate-enter rounded-md shadow-float">
        <Button variant="primary" icon={ArrowUp} onClick={onShow}>
          Show new activity
        </Button>
      </div>
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { sum } from "@/lib/collections";
import { formatCount, plural } from "@/lib/format";
import { Dialog } from "@/ui/dialog";
import { Fact } from "@/ui/fact";
import { ExplorationList } from "./list";
import { explorationsQuery } from "./queries";

/** On an evaluation's page, the way to the candidates that were proposed for it. */
export function CandidatesFact({ evaluationId }: { evaluationId: string }) {
  const of = { evaluation_id: evaluationId };
  const { data } = useQuery(explorationsQuery({ ...of, limit: 200 }));
  const [isOpen, setOpen] = useState(false);
  if (!data?.explorations[0]) return null;
  const waiting = sum(data.explorations, ({ counts }) => counts.proposed);
  const label = waiting ? `${formatCount(waiting)} to review` : plural(data.total, "exploration");
  return (
    <Fact name="Candidates">
      {data.total === 1 ? (
        <Link to="/explorations/$id" params={{ id: data.explorations[0].id }} className="link">
          {label}
        </Link>
      ) : (
        <button type="button" className="link" onClick={() => setOpen(true)}>
          {label}
        </button>
      )}
      {isOpen && (
        <Dialog layout="wide" title="Explorations" onClose={() => setOpen(false)}>
          <ExplorationList of={of} />
        </Dialog>
      )}
    </Fact>
  );
}

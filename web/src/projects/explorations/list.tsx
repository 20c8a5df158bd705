import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { formatCount } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { LinkedRow } from "@/ui/linked-row";
import { Card } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { finderOf, STOP_REASONS, StatusBadge } from "./marks";
import { type Exploration, explorationsQuery } from "./queries";

const PAGE = 50;

type Props = { of: { project_id: string } | { evaluation_id: string }; empty?: ReactNode };

export function ExplorationList({ of, empty }: Props) {
  const [offset, setOffset] = useState(0);
  const query = useQuery(explorationsQuery({ ...of, offset, limit: PAGE }));
  const list = useStepping<HTMLDivElement>("td a");
  const head = (
    <>
      <Th>Exploration</Th>
      <Th className="w-26">Status</Th>
      <Th numeric className="w-22">
        To review
      </Th>
      <Th numeric from="sm" className="w-22">
        Accepted
      </Th>
      <Th numeric from="sm" className="w-22">
        Rejected
      </Th>
    </>
  );
  return (
    <Loaded query={query}>
      {({ explorations, total }) => (
        <div ref={list} className="space-y-2">
          <Card>
            {total === 0 ? (
              empty
            ) : (
              <Table label="Explorations" head={head}>
                {explorations.map((exploration) => (
                  <Row key={exploration.id} exploration={exploration} />
                ))}
              </Table>
            )}
          </Card>
          {total > PAGE && (
            <div className="flex justify-end gap-2">
              <Button disabled={offset === 0} onClick={() => setOffset(offset - PAGE)}>
                Newer
              </Button>
              <Button disabled={offset + PAGE >= total} onClick={() => setOffset(offset + PAGE)}>
                Older
              </Button>
            </div>
          )}
        </div>
      )}
    </Loaded>
  );
}

function Row({ exploration }: { exploration: Exploration }) {
  const navigate = useNavigate();
  const { id, created_at, counts, stop_reason, error_message } = exploration;
  const review = { to: "/explorations/$id", params: { id } } as const;
  const ending = error_message ?? (stop_reason && STOP_REASONS[stop_reason]);
  return (
    <LinkedRow onOpen={() => navigate(review)}>
      <Td>
        <TwoLines under={ending ?? finderOf(exploration)}>
          <Link {...review} className="font-medium outline-none">
            <Time at={created_at} format={formatDayMinute} />
          </Link>
        </TwoLines>
      </Td>
      <Td>
        <StatusBadge exploration={exploration} />
      </Td>
      <Td numeric>{formatCount(counts.proposed)}</Td>
      <Td numeric from="sm">
        {formatCount(counts.accepted)}
      </Td>
      <Td numeric from="sm">
        {formatCount(counts.rejected)}
      </Td>
    </LinkedRow>
  );
}

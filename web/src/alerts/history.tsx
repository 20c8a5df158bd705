import { useQuery } from "@tanstack/react-query";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Select } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { PathLink } from "@/ui/path-link";
import { Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { type Channel, type Delivery, deliveriesQuery } from "./queries";

export function History({ channels }: { channels: Channel[] }) {
  const [search, update] = useUrlState();
  const chosen = channels.find(({ id }) => id === search.channel)?.id;
  const query = useQuery(deliveriesQuery(chosen));
  const choice = channels.length > 1 && (
    <Select
      label="Channel"
      value={chosen ?? ""}
      onChange={(event) => update({ channel: event.target.value || undefined })}
    >
      <option value="">All channels</option>
      {channels.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </Select>
  );
  const head = (
    <>
      <Th>Message</Th>
      <Th from="sm" className="w-44">
        Sent to
      </Th>
      <Th className="w-26">Status</Th>
    </>
  );
  return (
    <Section
      title="History"
      description="The last 100 messages. Notices that come close together are sent as one."
      action={choice}
    >
      <Card>
        <Loaded query={query}>
          {(deliveries) =>
            deliveries.length ? (
              <Table label="History" head={head}>
                {deliveries.map((delivery) => (
                  <Row key={delivery.id} delivery={delivery} />
                ))}
              </Table>
            ) : (
              <p className="px-4 py-6 text-center text-muted">Nothing has been sent yet.</p>
            )
          }
        </Loaded>
      </Card>
    </Section>
  );
}

function Row({ delivery }: { delivery: Delivery }) {
  const { status, attempts, outcome, next_attempt_at } = delivery;
  const sentAt = <Time at={delivery.created_at} format={formatDayMinute} />;
  return (
    <tr>
      <Td>
        <div className="py-1.5 wrap-anywhere">
          <PathLink path={delivery.path} className="font-medium hover:underline">
            {delivery.title}
          </PathLink>
          <p className="text-sm text-muted sm:hidden">
            {delivery.channel}, {sentAt}
          </p>
          <p className="text-sm text-muted">
            {attempts > 1 && `Attempt ${attempts}: `}
            {outcome}
          </p>
          {next_attempt_at && attempts > 0 && (
            <p className="text-sm text-muted">
              Next attempt: <Time at={next_attempt_at} />
            </p>
          )}
        </div>
      </Td>
      <Td from="sm">
        <TwoLines under={sentAt}>{delivery.channel}</TwoLines>
      </Td>
      <Td>
        {status === "delivered" && <Badge tone="success">Delivered</Badge>}
        {status === "failed" && <Badge tone="danger">Failed</Badge>}
        {status === "pending" && <Badge tone="warning">{attempts ? "Retrying" : "Sending"}</Badge>}
      </Td>
    </tr>
  );
}

import { api, type Schemas } from "@/api/client";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { FormError } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { useMemberChange } from "../organization/queries";

// Each claims to be those after it too.
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = { Android: /Android/, iOS: /iPhone|iPad/, macOS: /Mac OS/, Windows: /Windows/, Linux: /Linux/ };

function deviceOf(userAgent: string): string {
  const first = (names: Record<string, RegExp>) => Object.entries(names).find(([, sign]) => sign.test(userAgent))?.[0];
  return [first(BROWSERS), first(SYSTEMS)].filter(Boolean).join(" on ") || userAgent || "Unknown";
}

export function Sessions({ sessions }: { sessions: Schemas["SessionSummary"][] }) {
  const ending = useMemberChange((id?: string) =>
    id ? api.delete("/api/account/sessions/{id}", { path: { id } }) : api.delete("/api/account/sessions", {}),
  );
  const head = (
    <>
      <Th>Browser</Th>
      <Th from="md" className="w-32">
        Signed in
      </Th>
      <Th from="sm" className="w-32">
        Last seen
      </Th>
      <Th className="w-30">
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Section
      title="Sessions"
      description="Where you are signed in. If you do not know one of these, change your password."
      action={sessions.length > 1 && <Button onClick={() => ending.mutate(undefined)}>Sign out all others</Button>}
    >
      {ending.error && <FormError error={ending.error} />}
      <Card>
        <Table label="Sessions" head={head}>
          {sessions.map((session) => (
            <tr key={session.id}>
              <Td>
                <TwoLines under={session.address}>
                  <span className="font-medium">{deviceOf(session.user_agent)}</span>
                </TwoLines>
              </Td>
              <Td from="md">
                <Time at={session.created_at} format={formatDayMinute} />
              </Td>
              <Td from="sm">
                <Time at={session.last_seen_at} format={formatDayMinute} />
              </Td>
              <Td numeric>
                {session.is_current ? (
                  <Badge tone="accent">This browser</Badge>
                ) : (
                  <Button
                    size="sm"
                    aria-label={`Sign out ${deviceOf(session.user_agent)}`}
                    onClick={() => ending.mutate(session.id)}
                  >
                    Sign out
                  </Button>
                )}
              </Td>
            </tr>
          ))}
        </Table>
      </Card>
    </Section>
  );
}

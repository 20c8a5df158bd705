import { useQuery } from "@tanstack/react-query";
import { Bell, Plus, Send } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { Button } from "@/ui/button";
import { Card, Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { AlertDialog } from "./alert-dialog";
import { AlertItem } from "./alert-item";
import { ChannelDialog } from "./channel-dialog";
import { ChannelItem } from "./channel-item";
import { History } from "./history";
import { alertsQuery, channelsQuery } from "./queries";

const NO_ALERTS =
  "Set a threshold on error rate, latency, cost or a live score. You hear when it is crossed, and when it recovers.";
const NO_CHANNELS =
  "Add Slack, a webhook or mail, and nobody has to watch this console to learn that a run waits for approval.";

export default function AlertsPage() {
  const mayManage = useCan("manage_settings");
  const alerts = useQuery(alertsQuery);
  const channels = useQuery(channelsQuery);
  const [adding, setAdding] = useState<"alert" | "channel">();
  const close = () => setAdding(undefined);
  const add = (what: "alert" | "channel") =>
    mayManage && (
      <Button variant={what === "alert" ? "primary" : "secondary"} icon={Plus} onClick={() => setAdding(what)}>
        New {what}
      </Button>
    );

  return (
    <Page title="Alerts">
      <Column>
        <Section title="Thresholds" description="Each is checked once a minute." action={add("alert")}>
          <Card>
            <Loaded query={alerts}>
              {(all) =>
                all.length ? (
                  <ul aria-label="Alerts" className="divide-y">
                    {all.map((alert) => (
                      <AlertItem key={alert.id} alert={alert} channels={channels.data?.channels} />
                    ))}
                  </ul>
                ) : (
                  <EmptyState icon={Bell} title="No alerts yet" description={NO_ALERTS} />
                )
              }
            </Loaded>
          </Card>
        </Section>
        <Section
          title="Channels"
          description="Where alerts go, and notices of waiting runs and of evaluations. Each message links to the place to act."
          action={add("channel")}
        >
          <Card>
            <Loaded query={channels}>
              {({ channels: all }) =>
                all.length ? (
                  <ul aria-label="Channels" className="divide-y">
                    {all.map((channel) => (
                      <ChannelItem key={channel.id} channel={channel} />
                    ))}
                  </ul>
                ) : (
                  <EmptyState icon={Send} title="No channels yet" description={NO_CHANNELS} />
                )
              }
            </Loaded>
          </Card>
        </Section>
        {!!channels.data?.channels.length && <History channels={channels.data.channels} />}
      </Column>
      {adding === "alert" && <AlertDialog onClose={close} />}
      {adding === "channel" && <ChannelDialog onClose={close} />}
    </Page>
  );
}

import { useCan } from "@/api/console";
import { CodingAgentConnections } from "@/sandboxes/code/connections";
import { Callout } from "@/ui/callout";
import { Column, Page } from "@/ui/page";
import { AppSection } from "./app-section";
import { ConnectionSection } from "./connection-section";
import { TripOutcome } from "./outcome";

export default function IntegrationsPage() {
  const mayManage = useCan("manage_github");
  return (
    <Page title="Integrations">
      <Column>
        <TripOutcome />
        {!mayManage && <Callout tone="neutral" title="Changing GitHub's access needs the permission manage_github." />}
        <AppSection />
        <ConnectionSection />
        <CodingAgentConnections />
      </Column>
    </Page>
  );
}

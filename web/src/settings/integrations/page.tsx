import { CodingAgentConnections } from "@/sandboxes/code/connections";
import { Column, Page } from "@/ui/page";

export default function IntegrationsPage() {
  return (
    <Page title="Integrations">
      <Column>
        <CodingAgentConnections />
      </Column>
    </Page>
  );
}

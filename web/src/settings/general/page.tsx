import { useConsole } from "@/api/console";
import { setTheme, THEMES, useTheme } from "@/shell/theme";
import { environmentSnippet } from "@/traces/connect/recipes";
import { Snippet } from "@/ui/code";
import { Column, Page, Section } from "@/ui/page";
import { Segmented } from "@/ui/segmented";

export default function GeneralPage() {
  const { base_url, needs_key } = useConsole();
  return (
    <Page title="General">
      <Column>
        <Section title="Appearance" description="Kept in this browser.">
          <Segmented label="Theme" value={useTheme()} options={THEMES} onChange={setTheme} />
        </Section>
        <Section title="Sending traces" description="Any OpenTelemetry SDK sends its traces here with these variables.">
          <Snippet code={environmentSnippet(base_url, needs_key ? "YOUR_API_KEY" : null)} />
        </Section>
      </Column>
    </Page>
  );
}

import { useConsole } from "@/api/console";
import { formatMinutes } from "@/lib/time";
import { setTheme, THEMES, useTheme } from "@/shell/theme";
import { environmentSnippet } from "@/traces/connect/recipes";
import { Snippet } from "@/ui/code";
import { Card, Column, Page, Section } from "@/ui/page";
import { Segmented } from "@/ui/segmented";

export default function GeneralPage() {
  const { trace_retention_days: days, base_url, needs_key } = useConsole();
  return (
    <Page title="General">
      <Column>
        <Section title="Appearance" description="Kept in this browser.">
          <Segmented label="Theme" value={useTheme()} options={THEMES} onChange={setTheme} />
        </Section>
        <Section title="Retention" description="Old traces can be deleted by age, which gives their space back.">
          <Card padded>
            <div className="space-y-2">
              <p className="font-medium">
                {days === null
                  ? "Traces are kept until you delete them"
                  : `Traces are deleted after ${formatMinutes(Math.round(days * 1440))}`}
              </p>
              <p className="text-muted">To change that, set this where the console runs and restart it.</p>
              <Snippet code="PILOTHOUSE_TRACE_RETENTION=30d" />
            </div>
          </Card>
        </Section>
        <Section title="Sending traces" description="Any OpenTelemetry SDK sends its traces here with these variables.">
          <Snippet code={environmentSnippet(base_url, needs_key ? "YOUR_API_KEY" : null)} />
        </Section>
      </Column>
    </Page>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useConsole } from "@/api/console";
import { plural } from "@/lib/format";
import { ExportMenu } from "@/traces/export";
import { Card, Column, Page, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { ErasureSection } from "./erasure";
import { spaceQuery } from "./queries";
import { RedactionSection } from "./redaction";
import { RetentionSection } from "./retention";
import { formatSize } from "./wording";

export default function DataPage() {
  return (
    <Page title="Data">
      <Column>
        <SpaceSection />
        <RetentionSection />
        <RedactionSection />
        <ErasureSection />
        <Section
          title="Export"
          description={
            <>
              Every trace, with its messages, spans and scores. To export some, filter the{" "}
              <Link to="/traces" className="link">
                list of traces
              </Link>
              .
            </>
          }
          action={<ExportMenu target={{ filter: {} }} />}
        >
          {null}
        </Section>
      </Column>
    </Page>
  );
}

function SpaceSection() {
  const query = useQuery(spaceQuery);
  const { traces_only } = useConsole();
  return (
    <Section title="Space used" description="Estimates, with indexes and files.">
      <Card padded>
        <Loaded query={query}>
          {({ traces, runs, recordings, disk_bytes }) => (
            <dl className="grid grid-cols-2 gap-4 sm:grid-cols-4">
              <Figure name="Traces" bytes={traces.bytes} under={plural(traces.count, "trace")} />
              {!traces_only && (
                <>
                  <Figure name="Runs" bytes={runs.bytes} under={plural(runs.count, "run")} />
                  <Figure name="Recordings" bytes={recordings.bytes} under={plural(recordings.count, "recording")} />
                </>
              )}
              {disk_bytes !== null && <Figure name="On disk" bytes={disk_bytes} under="Everything, as measured" />}
            </dl>
          )}
        </Loaded>
      </Card>
    </Section>
  );
}

function Figure({ name, bytes, under }: { name: string; bytes: number; under: string }) {
  return (
    <div>
      <dt className="text-sm text-muted">{name}</dt>
      <dd className="text-lg font-semibold tabular-nums">{formatSize(bytes)}</dd>
      <dd className="text-sm text-muted">{under}</dd>
    </div>
  );
}

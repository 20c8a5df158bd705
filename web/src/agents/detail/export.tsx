import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Snippet } from "@/ui/code";
import { Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { type Agent, exportQuery } from "../queries";

function DownloadLink({ name, text }: { name: string; text: string }) {
  return (
    <a href={`data:text/plain;charset=utf-8,${encodeURIComponent(text)}`} download={name} className={buttonStyle()}>
      <Download />
      <span className="max-w-64 truncate">{name}</span>
    </a>
  );
}

export function ExportTab({ agent }: { agent: Agent }) {
  const partial = agent.status === "observed" || (agent.declared_as && agent.declared_as !== "configuration");
  return (
    <Loaded query={useQuery(exportQuery(agent))}>
      {({ code, filename, manifest }) => {
        const json = JSON.stringify(manifest, null, 2);
        return (
          <>
            {partial && (
              <Callout tone="neutral" title="This holds only what the console knows of the agent">
                <p>Its own code, such as its tools, is not part of it.</p>
              </Callout>
            )}
            <Section
              title="Python"
              description="The saved agent as a module, to keep and review with your code."
              action={<DownloadLink name={filename} text={code} />}
            >
              <Snippet code={code.trimEnd()} label="Copy the code" />
            </Section>
            <Section
              title="Manifest"
              description="Its model, instructions and tools as JSON, for other programs."
              action={<DownloadLink name={`${manifest.name}.json`} text={json} />}
            >
              <Snippet code={json} label="Copy the manifest" />
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

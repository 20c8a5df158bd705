import { Callout } from "@/ui/callout";
import { Snippet } from "@/ui/code";
import { Fact } from "@/ui/fact";
import { ServerMessage } from "@/ui/server-message";
import type { Preflight } from "./queries";

const VERDICTS = {
  supported: ["success", "It boots as it is"],
  bootstrap: ["success", "Pilothouse can boot it"],
  unsupported: ["danger", "It cannot be booted yet"],
} as const;

const FRAMEWORKS: Record<string, string> = { django: "Django", fastapi: "FastAPI", flask: "Flask" };

export function PreflightReport({ report }: { report: Preflight }) {
  const [tone, title] = VERDICTS[report.verdict];
  const facts = Object.entries({
    Framework: FRAMEWORKS[report.framework ?? ""],
    Python: report.python_version,
    Dependencies: report.dependency_files.join(", "),
    Commit: report.commit?.slice(0, 8),
  }).filter((fact): fact is [string, string] => Boolean(fact[1]));
  return (
    <div className="space-y-2">
      <Callout tone={tone} title={title}>
        <p className="text-sm">
          <ServerMessage text={report.reason} />
        </p>
        {facts.length > 0 && (
          <dl className="flex flex-wrap gap-x-8 gap-y-2 pt-1">
            {facts.map(([name, value]) => (
              <Fact key={name} name={name} title={value}>
                {value}
              </Fact>
            ))}
          </dl>
        )}
      </Callout>
      {report.verdict === "unsupported" && report.sandbox_yml && (
        <>
          <p className="text-soft">
            To say how it boots, commit a <code>.pilothouse/sandbox.yml</code>. Start from this one:
          </p>
          <Snippet code={report.sandbox_yml} label="Copy the file" />
        </>
      )}
      <Warnings warnings={report.warnings} />
    </div>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  if (!warnings.length) return null;
  return (
    <Callout tone="warning" title="This may stand in the way of a boot">
      {warnings.map((warning) => (
        <p key={warning} className="text-sm">
          <ServerMessage text={warning} />
        </p>
      ))}
    </Callout>
  );
}

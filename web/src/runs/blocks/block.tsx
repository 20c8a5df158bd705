import { Component, memo, type ReactNode, useMemo } from "react";
import { Value } from "@/ui/code";
import { ChartBlock } from "./chart/chart";
import { CalloutBlock, CardBlock, CodeBlock, ListBlock, ProgressBlock, Stats } from "./display";
import { ChoicesBlock, FormBlock } from "./form";
import { Frame, type OnAnswer } from "./frame";
import { ImageBlock } from "./image";
import { Malformed, readBlock } from "./shapes";
import { Grid } from "./table";

function read(given: unknown) {
  try {
    return readBlock(given);
  } catch (error) {
    return error instanceof Malformed ? error.message : "it is nested too deeply";
  }
}

export const BlockView = memo(function BlockView({ given, onAnswer }: { given: unknown; onAnswer?: OnAnswer }) {
  const block = useMemo(() => read(given), [given]);
  if (typeof block === "string") return <AsText source={given} reason={block} />;
  switch (block.type) {
    case "card":
      return <CardBlock {...block} />;
    case "stat":
      return <Stats items={[block]} />;
    case "stats":
      return <Stats {...block} />;
    case "table":
      return (
        <Frame title={block.title}>
          <Grid {...block} headed={Boolean(block.title)} />
        </Frame>
      );
    case "chart":
      return <ChartBlock chart={block} />;
    case "list":
      return <ListBlock {...block} />;
    case "progress":
      return <ProgressBlock {...block} />;
    case "form":
      return <FormBlock {...block} onAnswer={onAnswer} />;
    case "choices":
      return <ChoicesBlock {...block} onAnswer={onAnswer} />;
    case "image":
      return <ImageBlock {...block} />;
    case "callout":
      return <CalloutBlock {...block} />;
    case "code":
      return <CodeBlock {...block} />;
  }
});

function written(source: unknown): string {
  try {
    return typeof source === "string" ? source : JSON.stringify(source ?? null);
  } catch {
    return "…";
  }
}

export function AsText({ source, reason }: { source: unknown; reason: string }) {
  return (
    <div className="space-y-1 rounded-lg border border-dashed border-line-strong bg-sunken px-3.5 py-2">
      <p className="text-sm text-muted">This block shows as text, as {reason}.</p>
      <Value value={written(source)} />
    </div>
  );
}

type ContainedProps = { source: unknown; children: ReactNode };

/** Whatever fails to draw inside it takes nothing else with it. */
export class Contained extends Component<ContainedProps, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError = () => ({ failed: true });

  override componentDidUpdate(before: ContainedProps) {
    if (this.state.failed && before.source !== this.props.source) this.setState({ failed: false });
  }

  override render() {
    return this.state.failed ? (
      <AsText source={this.props.source} reason="it could not be drawn" />
    ) : (
      this.props.children
    );
  }
}

import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { sum } from "@/lib/collections";
import { formatCount, formatRate } from "@/lib/format";
import { Tooltip } from "@/ui/tooltip";
import { formatMoney } from "./format";

type CostProps = { dollars: number | null | undefined; estimated?: boolean; working?: ReactNode };

/** A cost, with its working in a tooltip. A surface that shows an estimate carries one `EstimateLegend`. */
export function Cost({ dollars, estimated, working }: CostProps) {
  const figure = formatMoney(dollars, estimated);
  if (dollars == null || !working) return <span className="tabular-nums">{figure}</span>;
  return (
    <Tooltip content={working}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must reach the tooltip */}
      <span tabIndex={0} className="cursor-help tabular-nums">
        {figure}
      </span>
    </Tooltip>
  );
}

export const EstimateLegend = () => <span className="text-sm text-muted">~ estimated from tokens × model rates</span>;

/** Costs that add up to a total, for a tooltip. */
export function Addends({ lines }: { lines: [name: string, figure: string][] }) {
  return (
    <dl className="space-y-0.5 tabular-nums">
      {lines.map(([name, figure]) => (
        <div key={name} className="flex justify-between gap-4">
          <dt className="text-soft">{name}</dt>
          <dd className="shrink-0">{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

type Usage = { input_tokens: number | null; output_tokens: number | null };

type WorkingProps = { usage: Usage; rate: Schemas["CostRate"]; cost: number | null };

/** Tokens times rates, and why that is not the cost where it is not. */
export function RateWorking({ usage: { input_tokens, output_tokens }, rate, cost }: WorkingProps) {
  const source = RATE_SOURCES[rate.source] ?? rate.source;
  if (!input_tokens && !output_tokens) {
    return (
      <p>
        No tokens were recorded, so they are the trace’s, or else one for every four characters of text:{" "}
        {formatRate(rate.input)} in and {formatRate(rate.output)} out / 1M. {source}.
      </p>
    );
  }
  const parts = [
    { name: "in", tokens: input_tokens ?? 0, price: rate.input },
    { name: "out", tokens: output_tokens ?? 0, price: rate.output },
  ].map((part) => ({ ...part, dollars: (part.tokens * part.price) / 1e6 }));
  const differs = Math.abs(sum(parts, (part) => part.dollars) - (cost ?? 0)) > (cost ?? 0) / 100;
  return (
    <>
      <Addends
        lines={parts.map(({ name, tokens, price, dollars }) => [
          `${formatCount(tokens)} ${name} × ${formatRate(price)} / 1M`,
          formatMoney(dollars),
        ])}
      />
      <p className="mt-1 text-muted">
        {source}.
        {differs && " The figure differs as it was priced call by call, with cached tokens and the rates of the time."}
      </p>
    </>
  );
}

const RATE_SOURCES: Record<string, string> = {
  custom: "At your price",
  catalog: "At the list price",
  fallback: "At its family’s price (fallback rate)",
  free: "Free to run",
};

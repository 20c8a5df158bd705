import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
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

/** Tokens times rates. */
export function RateWorking({ usage, rate }: { usage: Usage; rate: Schemas["CostRate"] }) {
  const line = (name: string, tokens: number | null, price: number): [string, string] => [
    `${formatCount(tokens ?? 0)} ${name} × ${formatRate(price)} / 1M`,
    formatMoney(((tokens ?? 0) * price) / 1e6),
  ];
  return (
    <>
      <Addends lines={[line("in", usage.input_tokens, rate.input), line("out", usage.output_tokens, rate.output)]} />
      <p className="mt-1 text-muted">{RATE_SOURCES[rate.source] ?? rate.source}</p>
    </>
  );
}

const RATE_SOURCES: Record<string, string> = {
  custom: "At your price",
  catalog: "At the list price",
  fallback: "At its family’s price (fallback rate)",
  free: "Free to run",
};

import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { CircleDollarSign, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { formatRate } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Card, Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Table, Td, Th } from "@/ui/table";
import type { Tone } from "@/ui/tone";
import { PriceDialog, RemovePriceDialog } from "./dialogs";
import { type Price, type PriceList, pricesQuery, RATES, type Rates } from "./queries";

type ModelRate = Schemas["ModelRate"];

const SOURCES: Record<ModelRate["source"], { label: string; tone: Tone; urgency: number }> = {
  unpriced: { label: "Unpriced", tone: "danger", urgency: 2 },
  fallback: { label: "Fallback rate", tone: "warning", urgency: 1 },
  custom: { label: "Your price", tone: "accent", urgency: 0 },
  catalog: { label: "List price", tone: "neutral", urgency: 0 },
  reported: { label: "Reported", tone: "neutral", urgency: 0 },
  free: { label: "Free", tone: "neutral", urgency: 0 },
};

export default function PricesPage() {
  const query = useQuery(pricesQuery);
  return (
    <Page title="Prices">
      <Column>
        <Loaded query={query}>{(list) => <Prices list={list} />}</Loaded>
      </Column>
    </Page>
  );
}

function Prices({ list }: { list: PriceList }) {
  const [{ model }, update] = useUrlState();
  const allowed = useCan("manage_settings");
  const [removing, setRemoving] = useState<Price>();
  const edit = (name: string | undefined) => update({ model: name }, { replace: true });
  const models = list.models.toSorted((a, b) => SOURCES[b.source].urgency - SOURCES[a.source].urgency);
  const add = allowed && (
    <Button variant="primary" icon={Plus} onClick={() => edit("")}>
      Add a price
    </Button>
  );

  return (
    <>
      <Section
        title="Models in your traces"
        description="US dollars for a million tokens. Your price comes first, then a cost that the span reports, the list price, and the model family’s rate as a fallback."
        action={add}
      >
        <Card>
          {models.length ? (
            <RateTable label="Models in your traces">
              {models.map((row) => (
                <RateRow key={`${row.provider} ${row.model}`} name={<ModelName row={row} />} rates={row}>
                  {allowed && (
                    <Button
                      size="sm"
                      variant={SOURCES[row.source].urgency ? "secondary" : "ghost"}
                      aria-label={`Set price for ${row.model}`}
                      onClick={() => edit(row.model)}
                    >
                      Set price
                    </Button>
                  )}
                </RateRow>
              ))}
            </RateTable>
          ) : (
            <EmptyState
              icon={CircleDollarSign}
              title="No model calls yet"
              description="Models show here as traces name them. You can add a price ahead of time."
            />
          )}
        </Card>
      </Section>
      {list.prices.length > 0 && (
        <Section
          title="Your prices"
          description="Each also covers the model’s dated names. A change reprices past calls."
        >
          <Card>
            <RateTable label="Your prices">
              {list.prices.map((price) => (
                <RateRow key={price.id} name={<p className="font-medium">{price.model}</p>} rates={price}>
                  {allowed && (
                    <>
                      <IconButton
                        icon={Pencil}
                        label={`Edit the price of ${price.model}`}
                        onClick={() => edit(price.model)}
                      />
                      <IconButton
                        icon={Trash2}
                        label={`Remove the price of ${price.model}`}
                        onClick={() => setRemoving(price)}
                      />
                    </>
                  )}
                </RateRow>
              ))}
            </RateTable>
          </Card>
        </Section>
      )}
      {model !== undefined && allowed && (
        <PriceDialog
          model={model}
          rates={[...list.prices, ...list.models].find((row) => row.model === model)}
          onClose={() => edit(undefined)}
        />
      )}
      {removing && <RemovePriceDialog price={removing} onClose={() => setRemoving(undefined)} />}
    </>
  );
}

function ModelName({ row }: { row: ModelRate }) {
  const { label, tone } = SOURCES[row.source];
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-2 py-1">
      <div className="min-w-0">
        <Link to="/traces" search={{ model: row.model }} className="font-medium hover:text-accent">
          {row.model}
        </Link>
        <div className="text-sm text-muted">{row.provider}</div>
      </div>
      <Badge tone={tone}>{label}</Badge>
    </div>
  );
}

function RateTable({ label, children }: { label: string; children: ReactNode }) {
  const head = (
    <>
      <Th>Model</Th>
      {RATES.map(({ key, label, required }) => (
        <Th key={key} numeric from={required ? undefined : "md"} className={required ? "w-16 sm:w-22" : "w-26"}>
          {label}
        </Th>
      ))}
      <Th className="w-24">
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label={label} head={head}>
      {children}
    </Table>
  );
}

function RateRow({ name, rates, children }: { name: ReactNode; rates: Rates; children: ReactNode }) {
  return (
    <tr>
      <Td>
        <div className="wrap-anywhere">{name}</div>
      </Td>
      {RATES.map(({ key, required }) => (
        <Td key={key} numeric from={required ? undefined : "md"}>
          {formatRate(rates[key])}
        </Td>
      ))}
      <Td numeric>{children}</Td>
    </tr>
  );
}

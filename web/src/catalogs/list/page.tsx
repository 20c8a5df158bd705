import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Library, Upload } from "lucide-react";
import { formatCount } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { LinkedRow } from "@/ui/linked-row";
import { Page } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { EXAMPLE } from "../example";
import { type Catalog, catalogsQuery, useMayChange } from "../queries";
import { StoredBadge } from "../stored";
import { ImportDialog } from "./import-dialog";

export default function CatalogsPage() {
  const [search, update] = useUrlState();
  const query = useQuery(catalogsQuery);
  const mayChange = useMayChange();
  const importButton = mayChange && (
    <Button variant="primary" icon={Upload} onClick={() => update({ import: "1" })}>
      Import
    </Button>
  );
  return (
    <Page title="Catalogs" actions={importButton}>
      <div className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Loaded query={query}>
          {(catalogs) => (catalogs.length ? <Catalogs catalogs={catalogs} /> : <NoneYet />)}
        </Loaded>
      </div>
      <ImportDialog
        open={mayChange && Boolean(search.import)}
        onClose={() => update({ import: undefined }, { replace: true })}
      />
    </Page>
  );
}

function NoneYet() {
  return (
    <EmptyState
      icon={Library}
      title="Keep your scenarios with your code"
      description="A catalog is one YAML file with the sets of scenarios that each product must answer. Import it here or from a deploy, then run a set as an evaluation."
    >
      <div className="w-full space-y-2 text-left">
        <Snippet code={EXAMPLE.trimEnd()} label="Copy the example" />
        <Snippet code="pilothouse catalogs import .pilothouse/evals/support_desk.yml" label="Copy the command" />
      </div>
    </EmptyState>
  );
}

const pageOf = ({ id }: Catalog) => ({ to: "/catalogs/$catalogId", params: { catalogId: id } }) as const;

function Catalogs({ catalogs }: { catalogs: Catalog[] }) {
  const list = useStepping<HTMLDivElement>("td a");
  const navigate = useNavigate();
  const head = (
    <>
      <Th>Catalog</Th>
      <Th numeric from="md" className="w-24">
        Products
      </Th>
      <Th numeric from="md" className="w-20">
        Sets
      </Th>
      <Th numeric className="w-24">
        Scenarios
      </Th>
      <Th from="lg" className="w-36 pl-8">
        Digest
      </Th>
      <Th from="sm" className="w-44">
        Storage
      </Th>
      <Th from="lg" className="w-36">
        Changed
      </Th>
    </>
  );
  return (
    <div ref={list} className="border-b">
      <Table label="Catalogs" head={head}>
        {catalogs.map((catalog) => (
          <LinkedRow key={catalog.id} onOpen={() => navigate(pageOf(catalog))}>
            <Td>
              <TwoLines under={catalog.description ?? catalog.source_path ?? catalog.key}>
                <Link {...pageOf(catalog)} className="font-medium outline-none">
                  {catalog.name}
                </Link>
              </TwoLines>
            </Td>
            <Td numeric from="md">
              {formatCount(catalog.product_count)}
            </Td>
            <Td numeric from="md">
              {formatCount(catalog.set_count)}
            </Td>
            <Td numeric>{formatCount(catalog.scenario_count)}</Td>
            <Td from="lg">
              <span className="pl-5.5 font-mono text-sm text-muted">{catalog.digest.slice(0, 12)}</span>
            </Td>
            <Td from="sm">
              <StoredBadge catalog={catalog} />
            </Td>
            <Td from="lg">
              <span className="text-soft">
                <Time at={catalog.updated_at} format={formatDayMinute} />
              </span>
            </Td>
          </LinkedRow>
        ))}
      </Table>
    </div>
  );
}

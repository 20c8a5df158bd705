import { useIsMutating, useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { Library } from "lucide-react";
import { isMissing } from "@/api/client";
import { formatCount } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { CopyButton } from "@/ui/copy-button";
import { Crumb } from "@/ui/crumb";
import { Fact } from "@/ui/fact";
import { Column, Page } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { EmptyState, Loaded, NoSuch } from "@/ui/states";
import { Time } from "@/ui/time";
import { type Catalog, catalogQuery, DELETING } from "../queries";
import { StoredBadge } from "../stored";
import { CatalogCommands } from "./commands";
import { ProductSection } from "./product";

const CRUMB = <Crumb to="/catalogs">Catalogs</Crumb>;

export default function CatalogPage() {
  const { catalogId } = useParams({ from: "/catalogs/$catalogId" });
  // The event about a deletion can outrun its reply, and would have this page ask for what it has just deleted.
  const deleting = useIsMutating({ mutationKey: DELETING }) > 0;
  const query = useQuery({ ...catalogQuery(catalogId), enabled: !deleting });
  const missing = isMissing(query.error);
  if (query.data && !missing) return <CatalogView key={catalogId} catalog={query.data} />;
  return (
    <Page title="Catalog" before={CRUMB}>
      {missing ? (
        <NoSuch thing="catalog" to="/catalogs">
          Back to catalogs
        </NoSuch>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function CatalogView({ catalog }: { catalog: Catalog }) {
  return (
    <Page
      title={catalog.name}
      before={CRUMB}
      beside={<StoredBadge catalog={catalog} />}
      actions={<CatalogCommands catalog={catalog} />}
    >
      <Column>
        <Facts catalog={catalog} />
        {catalog.products.map((product) => (
          <ProductSection key={product.id} catalog={catalog} product={product} />
        ))}
        {!catalog.products.length && (
          <EmptyState icon={Library} title="It has no products yet" description="Edit its document to add one." />
        )}
      </Column>
    </Page>
  );
}

function Facts({ catalog }: { catalog: Catalog }) {
  return (
    <div className="space-y-4">
      {catalog.description && <p className="max-w-2xl text-soft wrap-anywhere">{catalog.description}</p>}
      <dl className="flex flex-wrap gap-x-10 gap-y-2">
        <Fact name="Key" title={catalog.key}>
          <code>{catalog.key}</code>
        </Fact>
        <Fact name="Scenarios">{formatCount(catalog.scenario_count)}</Fact>
        <Fact name="Source">
          <PathText text={catalog.source_path ?? (catalog.source_kind === "api" ? "The API" : "Pasted")} />
        </Fact>
        <Fact name="Changed">
          <Time at={catalog.updated_at} format={formatDayMinute} />
        </Fact>
        <Fact name="Digest">
          <span className="flex items-center gap-1">
            <code>{catalog.digest.slice(0, 12)}</code>
            <CopyButton text={catalog.digest} label="Copy the digest" />
          </span>
        </Fact>
      </dl>
    </div>
  );
}

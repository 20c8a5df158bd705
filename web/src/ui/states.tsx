import type { UseQueryResult } from "@tanstack/react-query";
import { createLink } from "@tanstack/react-router";
import { CircleAlert, type LucideIcon, SearchX } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Button, buttonStyle } from "./button";
import { ServerMessage } from "./server-message";

type EmptyProps = { icon: LucideIcon; title: string; description?: ReactNode; children?: ReactNode };

export function EmptyState({ icon: Icon, title, description, children }: EmptyProps) {
  return (
    <div className="m-auto flex w-full max-w-xl flex-col items-center px-6 py-12 text-center">
      <span className="mb-3 grid size-10 place-items-center rounded-xl border bg-sunken text-muted">
        <Icon className="size-5" />
      </span>
      <h2 className="text-lg font-semibold wrap-anywhere">{title}</h2>
      {description && <p className="mt-1 max-w-md text-muted wrap-anywhere">{description}</p>}
      {children && <div className="mt-4 flex w-full flex-wrap justify-center gap-2">{children}</div>}
    </div>
  );
}

type NoSuchProps = ComponentProps<"a"> & { thing: string; why?: string };

/** For an address that names nothing. It is a link too, with the way on as its children. */
export const NoSuch = createLink(({ thing, why = "It may have been deleted.", ...link }: NoSuchProps) => (
  <EmptyState icon={SearchX} title={`There is no such ${thing}`} description={why}>
    <a {...link} aria-current={false} className={buttonStyle()} />
  </EmptyState>
));

export function ErrorState({ error, onRetry }: { error: Error; onRetry: () => void }) {
  return (
    <div role="alert" className="flex flex-1">
      <EmptyState
        icon={CircleAlert}
        title="This could not be loaded"
        description={<ServerMessage text={error.message} />}
      >
        <Button onClick={onRetry}>Try again</Button>
      </EmptyState>
    </div>
  );
}

const SKELETON = ["w-2/3", "w-11/12", "w-1/2", "w-5/6", "w-3/5"];

export function Loading() {
  return (
    <div role="status" aria-label="Loading" className="animate-shimmer space-y-4 p-4">
      {SKELETON.map((width) => (
        <div key={width} className={`h-4 rounded bg-hover ${width}`} />
      ))}
    </div>
  );
}

/** A query's loading and error states. Data that was loaded once stays up when a refresh fails. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
}

/** Without a `total` the bar only shows that work goes on. */
export function Progress({ label, done, total }: { label: string; done: number; total?: number }) {
  return (
    <div role="status" className="space-y-1.5">
      <div className="h-1.5 overflow-hidden rounded-full bg-pressed">
        <div
          className="h-full animate-shimmer bg-accent-solid transition-[width]"
          style={{ width: `${total ? (done / total) * 100 : 100}%` }}
        />
      </div>
      <p className="text-sm text-muted tabular-nums">{label}</p>
    </div>
  );
}

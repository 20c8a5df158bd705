import clsx from "clsx";
import { type ReactNode, useEffect } from "react";

type PageProps = { title: string; before?: ReactNode; beside?: ReactNode; actions?: ReactNode; children: ReactNode };

/** A page's title bar, over content that fills the rest and does its own scrolling. */
export function Page({ title, before, beside, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Pilothouse`;
  }, [title]);
  return (
    <>
      <header className="flex min-h-11 shrink-0 flex-wrap items-center gap-x-4 gap-y-2 border-b px-4 py-1.75">
        <div className="flex min-w-0 max-w-full grow items-center gap-2">
          {before}
          <h1 className="truncate font-semibold sm:max-w-md">{title}</h1>
          {beside}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </header>
      {children}
    </>
  );
}

/** A readable column, for pages that are mostly words and forms. */
export function Column({ children }: { children: ReactNode }) {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto max-w-4xl space-y-8 px-4 py-6 sm:px-8 sm:py-10">{children}</div>
    </div>
  );
}

type SectionProps = { title: string; description?: ReactNode; action?: ReactNode; children: ReactNode };

export function Section({ title, description, action, children }: SectionProps) {
  return (
    <section className="space-y-3">
      <div className="flex flex-wrap items-end justify-between gap-3">
        <div className="max-w-xl space-y-0.5">
          <h2 className="text-lg font-semibold">{title}</h2>
          {description && <p className="text-muted">{description}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

export function Card({ padded, children }: { padded?: boolean; children: ReactNode }) {
  return <div className={clsx("overflow-hidden rounded-lg border bg-surface", padded && "p-4")}>{children}</div>;
}

/** The slim bar that names a pane of a split page. */
export function PaneHeader({ title, children }: { title: ReactNode; children?: ReactNode }) {
  return (
    <div className="flex h-9 shrink-0 items-center gap-2 border-b bg-sunken pr-2 pl-4 text-sm text-muted">
      <h2 className="truncate font-medium text-ink">{title}</h2>
      {children}
    </div>
  );
}

export function Group({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="space-y-2 not-first:mt-5">
      <h3 className="text-sm font-medium text-muted wrap-anywhere">{title}</h3>
      {children}
    </div>
  );
}

/** The search and the filters of a list, under the title bar. */
export function FilterBar({ children }: { children: ReactNode }) {
  return <div className="flex shrink-0 flex-wrap items-center gap-2 border-b px-4 py-2">{children}</div>;
}

import type { ReactNode } from "react";

type Props = { title: string; state: ReactNode; actions?: ReactNode; children?: ReactNode };

/** One way to sign in, as a row of the panel. */
export function Way({ title, state, actions, children }: Props) {
  return (
    <div className="space-y-3 px-4 py-3">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-0 flex-1 basis-64">
          <h3 className="font-medium">{title}</h3>
          <p className="text-sm text-muted wrap-anywhere">{state}</p>
        </div>
        {actions}
      </div>
      {children}
    </div>
  );
}

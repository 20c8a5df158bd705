import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

type Props = {
  icon: LucideIcon;
  name: string;
  as?: "span" | "h3";
  badge: ReactNode;
  about: ReactNode;
  children?: ReactNode;
};

/** The head of a row for an outside service: what it is, how it stands, and its buttons. */
export function Identity({ icon: Icon, name, as: Name = "span", badge, about, children }: Props) {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
      <span className="grid size-8 shrink-0 place-items-center rounded-lg border bg-sunken text-muted">
        <Icon />
      </span>
      <div className="min-w-0 flex-1 basis-52">
        <div className="flex items-center gap-2">
          <Name className="truncate font-medium">{name}</Name>
          {badge}
        </div>
        <p className="text-sm text-muted wrap-anywhere">{about}</p>
      </div>
      {children}
    </div>
  );
}

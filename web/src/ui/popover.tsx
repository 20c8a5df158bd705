import * as Radix from "@radix-ui/react-popover";
import { type ReactElement, type ReactNode, useState } from "react";

type Props = { label: string; trigger: ReactElement; children: (close: () => void) => ReactNode };

export function Popover({ label, trigger, children }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <Radix.Root open={open} onOpenChange={setOpen}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          aria-label={label}
          align="start"
          sideOffset={6}
          collisionPadding={8}
          className="floating max-h-(--radix-popover-content-available-height) w-68 overflow-y-auto"
        >
          {open && children(() => setOpen(false))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

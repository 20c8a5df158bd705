import * as Radix from "@radix-ui/react-dialog";
import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { Button } from "./button";
import { Actions, FormError } from "./field";

const CENTRED = "floating inset-x-3 top-[14vh] mx-auto max-h-[80vh] overflow-y-auto";
const LAYOUTS = {
  form: clsx(CENTRED, "max-w-md space-y-4 p-5"),
  wide: "floating inset-x-3 top-[6vh] mx-auto max-h-[88vh] max-w-2xl space-y-4 overflow-y-auto p-5",
  review: "floating inset-x-3 top-[4vh] mx-auto max-h-[92vh] max-w-7xl space-y-4 overflow-y-auto p-5",
  palette: clsx(CENTRED, "max-w-xl"),
  drawer: "inset-y-0 left-0 z-50 w-64 bg-canvas shadow-float outline-none",
};

type Props = {
  title: string;
  description?: ReactNode;
  layout?: keyof typeof LAYOUTS;
  onClose: () => void;
  children: ReactNode;
};

/** Open for as long as it is rendered. Focus goes back to where it was. */
export function Dialog({ title, description, layout = "form", onClose, children }: Props) {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-50 bg-scrim" />
        <Radix.Content
          className={clsx("fixed", LAYOUTS[layout])}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          {...(description ? {} : { "aria-describedby": undefined })}
        >
          <div className={layout === "palette" || layout === "drawer" ? "sr-only" : "space-y-1 wrap-anywhere"}>
            <Radix.Title className="text-lg font-semibold wrap-anywhere">{title}</Radix.Title>
            {description && <Radix.Description className="text-soft">{description}</Radix.Description>}
          </div>
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

type ConfirmProps = Omit<Props, "children" | "layout"> & {
  action: string;
  state: { isPending: boolean; error: Error | null };
  onConfirm: () => void;
  children?: ReactNode;
};

/** Asks before something is destroyed. The description says what will go. */
export function ConfirmDialog({ action, state, onConfirm, children, ...dialog }: ConfirmProps) {
  return (
    <Dialog {...dialog}>
      {children}
      {state.error && <FormError error={state.error} />}
      <Actions>
        <Button onClick={dialog.onClose}>Cancel</Button>
        <Button variant="danger" disabled={state.isPending} onClick={onConfirm}>
          {action}
        </Button>
      </Actions>
    </Dialog>
  );
}

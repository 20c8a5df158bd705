import { useNavigate } from "@tanstack/react-router";
import { CornerDownRight, Search } from "lucide-react";
import { Dialog } from "@/ui/dialog";
import { type Choice, Picker } from "@/ui/picker";
import { NAVIGATION } from "./navigation";
import { setTheme, THEMES } from "./theme";

const TRACE_ID = /^[0-9a-f]{8}[0-9a-f-]{0,28}$/i;

export function CommandPalette({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const command = (choice: Omit<Choice, "onPick">, run: () => unknown): Choice => ({
    ...choice,
    onPick() {
      onClose();
      run();
    },
  });

  const pages = NAVIGATION.flatMap(({ group, pages }) =>
    pages.map(({ to, label, icon }) => command({ label, icon, hint: group }, () => navigate({ to }))),
  );
  const themes = THEMES.map(({ value, label, icon }) =>
    command({ label: `${label} theme`, icon, hint: "Appearance" }, () => setTheme(value)),
  );

  function fromText(text: string): Choice[] {
    const open = command({ label: `Open trace ${text}`, icon: CornerDownRight }, () =>
      navigate({ to: "/traces/$traceId", params: { traceId: text } }),
    );
    const search = command({ label: `Search traces for “${text}”`, icon: Search }, () =>
      navigate({ to: "/traces", search: { q: text } }),
    );
    return TRACE_ID.test(text) ? [open, search] : [search];
  }

  return (
    <Dialog title="Command palette" layout="palette" onClose={onClose}>
      <Picker
        large
        label="Go to a page, paste a trace id or search"
        choices={[...pages, ...themes]}
        fromText={fromText}
      />
    </Dialog>
  );
}

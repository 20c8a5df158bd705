import { useNavigate } from "@tanstack/react-router";
import { ListFilter } from "lucide-react";
import { IconButton } from "@/ui/button";
import { KeyValues } from "@/ui/key-values";

const LONGEST_FILTER = 200;

/** Raw attributes. A short, plain one leads to the traces that share it. */
export function Attributes({ values }: { values: Record<string, unknown> }) {
  const navigate = useNavigate();
  function filterButton(key: string, value: unknown) {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    if (!text || text.length > LONGEST_FILTER || value === null || /^[[{]/.test(text)) return null;
    const open = () => navigate({ to: "/traces", search: { [`attr.${key}`]: text } });
    return <IconButton size="sm" icon={ListFilter} label={`Traces with this ${key}`} onClick={open} />;
  }
  return <KeyValues values={values} action={filterButton} />;
}

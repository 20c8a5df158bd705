import { FlaskConical } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useConsole } from "@/api/console";
import { Button, IconButton } from "@/ui/button";
import type { Source } from "./queries";

const CaptureDialog = lazy(() => import("./dialog"));
const LABEL = "Save as scenario";

export function SaveAsScenario({ source, small }: { source: Source; small?: boolean }) {
  const [open, setOpen] = useState(false);
  const { traces_only, permissions } = useConsole();
  const allowed = permissions.includes("edit_evaluations") && permissions.includes("replace_scenarios");
  if (traces_only || !allowed) return null;
  const shared = { icon: FlaskConical, onClick: () => setOpen(true) };
  return (
    <>
      {small ? <IconButton size="sm" label={LABEL} {...shared} /> : <Button {...shared}>{LABEL}</Button>}
      <Suspense>{open && <CaptureDialog source={source} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}

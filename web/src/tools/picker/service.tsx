import type { Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { type ServerChoice, serverChoice, toggled, withServer } from "./choice";
import { Option, type Picking, ToolOption } from "./row";

export function ServiceOption({ picking, service }: { picking: Picking; service: Schemas["RosterService"] }) {
  const { value, onChange, toolsLocked } = picking;
  const chosen = serverChoice(value, service.key);
  const choose = (next: ServerChoice) => onChange(withServer(value, service.key, next));
  const names = chosen === "all" ? service.tools.map(({ key }) => key) : (chosen ?? []);
  const all = plural(service.tools.length, "tool");
  const trouble = service.saved ? service.error && "Unreachable" : "Not set up";
  const count = chosen === "all" ? `${all}, and any that it gains` : chosen ? `${names.length} of ${all}` : all;

  return (
    <li>
      <Option
        name={service.name}
        beside={trouble && <Badge tone="danger">{trouble}</Badge>}
        description={service.error ?? service.description}
        checked={chosen !== undefined}
        disabled={toolsLocked}
        onToggle={(on) => choose(on ? "all" : undefined)}
      >
        <span className="tabular-nums">{count}</span>
        {chosen && !toolsLocked && service.tools.length > 1 && (
          <Button size="sm" onClick={() => choose(chosen === "all" ? [] : "all")}>
            {chosen === "all" ? "Choose none" : "Choose all"}
          </Button>
        )}
      </Option>
      {chosen && service.tools.length > 0 && (
        <ul aria-label={`Tools of ${service.name}`} className="divide-y border-t bg-sunken sm:pl-6">
          {service.tools.map((tool) => (
            <li key={tool.key}>
              <ToolOption
                picking={picking}
                tool={tool}
                enabled={names.includes(tool.key)}
                onToggle={(on) => choose(toggled(names, [tool.key], on))}
              />
            </li>
          ))}
        </ul>
      )}
    </li>
  );
}

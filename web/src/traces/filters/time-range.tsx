import { CalendarClock, CalendarRange } from "lucide-react";
import { useState } from "react";
import type { Search } from "@/lib/search";
import { formatDayMinute, formatMinutes, formatPeriod, toLocalInput, withZone } from "@/lib/time";
import { Button } from "@/ui/button";
import { Field, Form, Submit } from "@/ui/field";
import { Picker } from "@/ui/picker";
import { Popover } from "@/ui/popover";

const PRESETS = ["15", "60", "360", "1440", "10080", "43200"];

export function describeRange({ minutes, since, until }: Search): string {
  const parts = [];
  if (minutes) parts.push(`Last ${formatMinutes(Number(minutes))}`);
  if (since && until) parts.push(formatPeriod(withZone(since), withZone(until)));
  else if (since) parts.push(`Since ${formatDayMinute(withZone(since))}`);
  else if (until) parts.push(`Before ${formatDayMinute(withZone(until))}`);
  return parts.join(", ") || "Any time";
}

/** A range has `minutes`, or `since` and `until`. */
export function TimeRange({ range, onChange }: { range: Search; onChange: (range: Search) => void }) {
  return (
    <Popover label="Time range" trigger={<Button icon={CalendarClock}>{describeRange(range)}</Button>}>
      {(close) => (
        <RangeEditor
          search={range}
          onApply={({ minutes, since, until }) => {
            onChange({ minutes, since, until });
            close();
          }}
        />
      )}
    </Popover>
  );
}

function RangeEditor({ search, onApply }: { search: Search; onApply: (range: Search) => void }) {
  const [custom, setCustom] = useState(false);
  const isCustom = Boolean(search.since || search.until);
  if (!custom) {
    const presets = [undefined, ...PRESETS].map((minutes) => ({
      label: describeRange({ minutes }),
      chosen: !isCustom && minutes === search.minutes,
      onPick: () => onApply({ minutes }),
    }));
    const between = {
      label: "Between two times",
      icon: CalendarRange,
      chosen: isCustom,
      onPick: () => setCustom(true),
    };
    return <Picker label="Time range" choices={[...presets, between]} />;
  }

  const instant = (value: FormDataEntryValue | null) => (value ? new Date(String(value)).toISOString() : undefined);
  const input = (name: string) => ({
    name,
    type: "datetime-local",
    defaultValue: toLocalInput(withZone(search[name] ?? "")),
  });
  return (
    <div className="p-3">
      <Form
        onSubmit={(values) => onApply({ since: instant(values.get("since")), until: instant(values.get("until")) })}
      >
        <Field label="From" autoFocus {...input("since")} />
        <Field label="To" hint={`In ${Intl.DateTimeFormat().resolvedOptions().timeZone} time`} {...input("until")} />
        <Submit>Apply</Submit>
      </Form>
    </div>
  );
}

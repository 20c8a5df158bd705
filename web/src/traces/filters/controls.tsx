import { ListFilter } from "lucide-react";
import { useState } from "react";
import { type Search, useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Chip } from "@/ui/chip";
import { Picker } from "@/ui/picker";
import { Popover } from "@/ui/popover";
import { FilterEditor } from "./editor";
import { activeFilters, type FilterField } from "./fields";

type Props = { fields: FilterField[] };

/** Picks a field and then its value, and puts the filter in the URL. */
export function AddFilter({ fields }: Props) {
  const [, update] = useUrlState();
  return (
    <Popover label="Add a filter" trigger={<Button icon={ListFilter}>Filter</Button>}>
      {(close) => (
        <NewFilter
          fields={fields}
          onApply={(changes) => {
            update(changes);
            close();
          }}
        />
      )}
    </Popover>
  );
}

function NewFilter({ fields, onApply }: Props & { onApply: (changes: Search) => void }) {
  const [field, setField] = useState<FilterField>();
  if (field) return <FilterEditor field={field} onApply={onApply} />;
  return (
    <Picker
      label="Filter by"
      choices={fields.map((one) => ({ label: one.label, icon: one.icon, onPick: () => setField(one) }))}
    />
  );
}

/** The URL's filters, each to change or remove. */
export function FilterChips({ fields }: Props) {
  const [search, update] = useUrlState();
  const filters = activeFilters(search, fields);
  return (
    <>
      {filters.map((filter) => (
        <Chip
          key={filter.key}
          name={filter.name}
          value={filter.shown}
          onRemove={() => update({ [filter.key]: undefined })}
          editor={(close) => (
            <FilterEditor
              field={filter.field}
              current={filter}
              onApply={(changes) => {
                update(changes);
                close();
              }}
            />
          )}
        />
      ))}
      {filters.length > 1 && (
        <Button
          variant="ghost"
          size="sm"
          onClick={() => update(Object.fromEntries(filters.map(({ key }) => [key, undefined])))}
        >
          Clear
        </Button>
      )}
    </>
  );
}

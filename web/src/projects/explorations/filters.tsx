import { useUrlState } from "@/lib/search";
import { Select } from "@/ui/field";
import { FilterBar } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { Segmented } from "@/ui/segmented";
import { VERDICTS } from "./marks";
import type { Candidate } from "./queries";

const STATES = { "": "All", proposed: "Open", accepted: "Accepted", rejected: "Rejected" };

export const NO_FILTERS = { state: undefined, verdict: undefined, q: undefined };

export function Filters({ candidates }: { candidates: Candidate[] }) {
  const [search, update] = useUrlState();
  const states = Object.entries(STATES).map(([value, name]) => ({
    value,
    label: `${name} ${candidates.filter(({ state }) => !value || state === value).length}`,
  }));
  return (
    <FilterBar>
      <Segmented
        label="Which candidates"
        value={search.state ?? ""}
        options={states}
        onChange={(state) => update({ state: state || undefined })}
      />
      <Select
        label="Verdict"
        value={search.verdict ?? ""}
        onChange={({ target }) => update({ verdict: target.value || undefined })}
      >
        <option value="">Any verdict</option>
        {Object.entries(VERDICTS).map(([value, { label }]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </Select>
      <SearchField
        label="Search the candidates"
        placeholder="Prompt, rubric, group or tool"
        value={search.q ?? ""}
        onChange={(q) => update({ q: q || undefined }, { replace: true })}
      />
    </FilterBar>
  );
}

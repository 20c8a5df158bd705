import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Checkbox } from "@/ui/field";
import { type Choice, columnsOf, type Model } from "./choices";

type Props = {
  model: Model;
  choice: Choice | undefined;
  isTakenOver: boolean;
  disabled: boolean;
  onChange: (choice: Choice | undefined) => void;
};

const USES = [
  { key: "returns", title: "Read" },
  { key: "filterable", title: "Filter" },
] as const;

export function ModelRow({ model, choice, isTakenOver, disabled, onChange }: Props) {
  const names = columnsOf(model).map(({ name }) => name);
  const refusal = model.refusal ?? (names.length === 0 ? "It has no column that may be read." : null);
  return (
    <li>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input */}
      <label className="flex min-h-10 cursor-pointer items-center gap-2.5 px-4 py-1.5 has-disabled:cursor-default">
        <Checkbox
          aria-label={model.name}
          checked={Boolean(choice)}
          disabled={disabled || Boolean(refusal)}
          onChange={({ target }) => onChange(target.checked ? { filterable: names, returns: names } : undefined)}
        />
        <span className="min-w-0 font-medium wrap-anywhere">{model.name}</span>
        <span className="min-w-0 flex-1 truncate font-mono text-sm text-muted">{model.table}</span>
        {isTakenOver && <Badge tone="accent">Your file</Badge>}
        <span className="shrink-0 text-sm text-muted tabular-nums">
          {choice && !isTakenOver && `${choice.returns.length} of `}
          {plural(names.length, "column")}
        </span>
      </label>
      {refusal && <p className="px-4 pb-2.5 pl-10 text-sm text-muted">{refusal}</p>}
      {choice && (
        <div className="space-y-2 px-4 pb-3 sm:pl-10">
          {isTakenOver ? (
            <p className="text-sm text-muted wrap-anywhere">
              The repository has its own <code>{model.file}</code>, which decides what is read. No boot changes it.
            </p>
          ) : (
            <Columns model={model} choice={choice} disabled={disabled} onChange={onChange} />
          )}
        </div>
      )}
    </li>
  );
}

function Columns({ model, choice, disabled, onChange }: Omit<Props, "isTakenOver"> & { choice: Choice }) {
  const columns = columnsOf(model);
  const names = columns.map(({ name }) => name);
  return (
    <>
      <table aria-label={`Columns of ${model.name}`} className="w-full table-fixed text-sm">
        <thead>
          <tr className="h-7 border-b text-left text-muted *:font-medium">
            <th scope="col">Column</th>
            <th scope="col" className="w-28 max-sm:hidden">
              Type
            </th>
            {USES.map(({ key, title }) => (
              <th key={key} scope="col" className="w-18">
                <span className="flex items-center gap-2">
                  <Checkbox
                    aria-label={`${title} every column of ${model.name}`}
                    checked={choice[key].length === names.length}
                    disabled={disabled}
                    onChange={({ target }) => onChange({ ...choice, [key]: target.checked ? names : [] })}
                  />
                  {title}
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {columns.map(({ name, type }) => (
            <tr key={name} className="h-7 hover:bg-hover">
              <th scope="row" title={name} className="truncate text-left font-mono font-normal">
                {name}
              </th>
              <td className="truncate text-muted max-sm:hidden">{type}</td>
              {USES.map(({ key, title }) => (
                <td key={key}>
                  <Checkbox
                    aria-label={`${title} ${model.name}.${name}`}
                    checked={choice[key].includes(name)}
                    disabled={disabled}
                    onChange={({ target }) => {
                      const others = choice[key].filter((each) => each !== name);
                      onChange({ ...choice, [key]: target.checked ? [...others, name] : others });
                    }}
                  />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {choice.returns.length === 0 ? (
        <p role="alert" className="text-sm text-danger">
          Choose at least one column to read, or take the model off the list.
        </p>
      ) : (
        <p className="text-sm text-muted wrap-anywhere">
          Gives <code>{model.tools.join(", ")}</code>, from <code>{model.file}</code>.
        </p>
      )}
    </>
  );
}

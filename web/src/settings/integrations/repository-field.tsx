import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Combobox } from "@/ui/combobox";
import { repositoriesQuery } from "./queries";

type Props = { value: string; onChange: (name: string) => void; onChoose?: (name: string) => void };

export function RepositoryField({ value, onChange, onChoose = onChange }: Props) {
  const usable = useQuery(repositoriesQuery).data;
  const chosen = usable?.repositories ?? [];
  return (
    <Combobox
      label="Repository"
      placeholder={usable?.allows_folders ? "owner/name, or /path/to/a/repository" : "owner/name"}
      text={value}
      suggestions={chosen.map(({ name, default_branch }) => ({ name, hint: default_branch ?? undefined }))}
      onType={onChange}
      onChoose={onChoose}
      hint={
        usable && (
          <>
            {chosen.length ? "One that is chosen under " : "Connect GitHub under "}
            <Link to="/settings/integrations" className="link">
              Integrations
            </Link>
            {usable.allows_folders && `, or ${chosen.length ? "" : "give "}the path of a repository on this machine`}.
          </>
        )
      }
    />
  );
}

import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ChevronsUpDown, PencilLine, TriangleAlert } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { CONTROL, Select } from "@/ui/field";
import { Picker } from "@/ui/picker";
import { Popover } from "@/ui/popover";
import { ServerMessage } from "@/ui/server-message";
import { isUsable, modelsQuery, type Provider, providersQuery } from "./queries";

export type ModelChoice = { provider: string; model: string };

type Props = {
  value: ModelChoice;
  onChange: (value: ModelChoice) => void;
  disabled?: boolean;
  /** What this is compared with, which a blank model then differs from. */
  rival?: ModelChoice;
  /** Known to work. One that Settings does not list, as the demo's, is offered too, with its one model. */
  working?: { provider: string; label: string }[];
};

const lacking = (provider: Provider) => (provider.host_based ? "no address" : "no key");

/** A provider and one of its models, or any name typed. A blank model becomes the provider's first. */
export function ModelPicker({ value, onChange, disabled, rival, working = [] }: Props) {
  const providers = useQuery(providersQuery()).data?.provider_keys;
  const current = providers?.find((one) => one.provider === value.provider);
  const unlisted = working.filter(({ provider }) => !providers?.some((one) => one.provider === provider));
  const fixed = unlisted.some((one) => one.provider === value.provider);
  const listing = useQuery({ ...modelsQuery(value.provider), enabled: Boolean(current) && !disabled });
  const models = listing.data?.models ?? [];

  const pick = (model: string) => onChange({ provider: value.provider, model });
  const fillIn = useEffectEvent(pick);
  const taken = rival?.provider === value.provider && (rival.model || models[0]);
  const suggestion = value.model ? undefined : (models.find((model) => model !== taken) ?? models[0]);
  useEffect(() => {
    if (suggestion) fillIn(suggestion);
  }, [suggestion]);

  const trigger = (
    <button
      type="button"
      aria-label={`Model: ${value.model || "none chosen"}`}
      disabled={disabled || fixed}
      className={clsx(
        CONTROL,
        "flex h-7 items-center gap-2 px-2.5 text-left enabled:hover:bg-hover disabled:text-soft",
      )}
    >
      <span className={clsx("flex-1 truncate", value.model ? "font-mono text-sm" : "text-muted")}>
        {value.model || (listing.isLoading ? "Reading its models…" : "Choose a model")}
      </span>
      <ChevronsUpDown className="text-muted" />
    </button>
  );

  return (
    <div className="min-w-0 space-y-1.5">
      <div className="flex flex-wrap gap-1.5">
        <Select
          label="Provider"
          disabled={disabled}
          value={value.provider}
          onChange={(event) => onChange({ provider: event.target.value, model: "" })}
        >
          {!current && !fixed && <option>{value.provider}</option>}
          {unlisted.map((one) => (
            <option key={one.provider} value={one.provider}>
              {one.label}
            </option>
          ))}
          {providers?.map((one) => (
            <option key={one.provider} value={one.provider}>
              {isUsable(one) ? one.label : `${one.label} (${lacking(one)})`}
            </option>
          ))}
        </Select>
        <div className="min-w-0 flex-1 basis-36">
          <Popover label="Models" trigger={trigger}>
            {(close) => {
              const choice = (model: string) => ({
                label: model,
                chosen: model === value.model,
                onPick() {
                  pick(model);
                  close();
                },
              });
              return (
                <>
                  <Picker
                    label="Search or type a model"
                    choices={models.map(choice)}
                    fromText={(text) =>
                      models.includes(text) ? [] : [{ ...choice(text), icon: PencilLine, hint: "as typed" }]
                    }
                    empty={listing.isFetching ? "Reading its models…" : "Type a model’s name"}
                  />
                  {listing.data?.error && (
                    <p className="border-t px-3 py-2 text-sm text-muted wrap-anywhere">
                      Its own list could not be read. <ServerMessage text={listing.data.error} />
                    </p>
                  )}
                </>
              );
            }}
          </Popover>
        </div>
      </div>
      {!disabled && !fixed && <NotSetUp name={value.provider} />}
    </div>
  );
}

/** Nothing, once the provider can be called. */
export function NotSetUp({ name }: { name: string }) {
  const providers = useQuery(providersQuery()).data?.provider_keys;
  const provider = providers?.find((one) => one.provider === name);
  if (!providers || (provider && isUsable(provider))) return null;
  return (
    <p className="flex gap-1.5 text-sm text-soft wrap-anywhere">
      <TriangleAlert className="mt-0.5 text-warning" />
      <span>
        {provider ? `${provider.label} has ${lacking(provider)} yet.` : `${name} is not set up.`}{" "}
        {/* In a tab of its own, so that the form around this keeps what was typed. */}
        <Link to="/settings/providers" search={{ edit: provider?.provider }} target="_blank" className="link">
          Set it up
        </Link>
      </span>
    </p>
  );
}

import { useState } from "react";
import { NONE } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { formatUtc } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Dialog } from "@/ui/dialog";
import { KeyValues } from "@/ui/key-values";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import type { Entry } from "./queries";
import { DOORS, inWords, OUTCOMES, whoOf } from "./words";

export function Entries({ entries }: { entries: Entry[] }) {
  const list = useStepping<HTMLDivElement>("td button");
  const [opened, setOpened] = useState<Entry>();
  const head = (
    <>
      <Th from="sm" className="w-40">
        When
      </Th>
      <Th>What</Th>
      <Th>Who</Th>
      <Th from="md">On</Th>
      <Th from="lg" className="w-40">
        From
      </Th>
      <Th className="w-22">Outcome</Th>
    </>
  );
  return (
    <div ref={list} className="border-b">
      <Table label="Audit log" head={head}>
        {entries.map((entry) => (
          <Row key={entry.id} entry={entry} onOpen={() => setOpened(entry)} />
        ))}
      </Table>
      {opened && <EntryDialog entry={opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}

function Row({ entry, onOpen }: { entry: Entry; onOpen: () => void }) {
  const who = whoOf(entry);
  const { label, tone } = OUTCOMES[entry.outcome];
  return (
    <tr className="relative hover:bg-hover has-focus-visible:bg-hover">
      <Td from="sm">
        <Time at={entry.created_at} />
      </Td>
      <Td>
        <TwoLines under={entry.detail ?? entry.actions.join(", ")}>
          <button
            type="button"
            onClick={onOpen}
            className="block max-w-full truncate font-medium after:absolute after:inset-0"
          >
            {inWords(entry.operation)}
          </button>
        </TwoLines>
      </Td>
      <Td>
        <TwoLines under={who.through}>{who.name}</TwoLines>
        <div className="text-sm text-muted sm:hidden">
          <Time at={entry.created_at} />
        </div>
      </Td>
      <Td from="md">
        <TwoLines under={entry.target_type && inWords(entry.target_type)}>
          {entry.target_name ?? entry.target_id ?? NONE}
        </TwoLines>
      </Td>
      <Td from="lg">
        <TwoLines under={entry.address}>{DOORS[entry.door]}</TwoLines>
      </Td>
      <Td>
        <Badge tone={tone}>{label}</Badge>
      </Td>
    </tr>
  );
}

function EntryDialog({ entry, onClose }: { entry: Entry; onClose: () => void }) {
  const fields = Object.entries({ ...entry, actions: entry.actions.join(", ") }).filter(([, value]) => value);
  return (
    <Dialog title={inWords(entry.operation)} description={formatUtc(entry.created_at)} onClose={onClose}>
      <KeyValues values={Object.fromEntries(fields)} />
    </Dialog>
  );
}

"""A candidate as it is stored: scrubbed, and within the limits."""

from typing import Any

import msgspec
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.core.errors import Invalid
from pilothouse.projects.explorations.models import StoredCandidate
from pilothouse.projects.explorations.schemas import MOST_CANDIDATES, CandidateEdit, GivenProvenance, NewCandidate
from pilothouse.scoring.suites.scenario_fields import EXPECTATIONS

LONGEST_TEXT = 4000
LONGEST_NAME = 200
LONGEST_PROVENANCE = 2048
MOST_ENTRIES = 50
LARGEST_JSON = 2 * 2**20

_TEXT_FIELDS = {"prompt", "group", "rubric", *EXPECTATIONS}


def drafted(new: NewCandidate, scrubber: Scrubber, recording_id: str | None) -> StoredCandidate:
    """`recording_id` is its exploration's, and no other is kept."""
    provenance = _provenance(new.provenance or GivenProvenance(), scrubber, recording_id)
    candidate = StoredCandidate(
        state="proposed", expectations={name: [] for name in EXPECTATIONS}, provenance=provenance
    )
    apply_edit(candidate, new, scrubber)
    return candidate


def apply_edit(candidate: StoredCandidate, edit: CandidateEdit, scrubber: Scrubber) -> None:
    sent = edit.model_dump(include=edit.model_fields_set & _TEXT_FIELDS)
    _check_lengths(sent)
    # Before anything is cut, which could leave half of a secret.
    sent = scrubbed(sent, scrubber)
    if "prompt" in sent:
        candidate.prompt = (sent["prompt"] or "").strip()
        if not candidate.prompt:
            raise Invalid("A candidate needs a prompt.")
    if "group" in sent:
        candidate.group = (sent["group"] or "").strip()[:LONGEST_NAME].strip() or None
    if "rubric" in sent:
        candidate.notes = (sent["rubric"] or "").strip() or None
    lists = {name: _distinct(sent[name]) for name in EXPECTATIONS if name in sent}
    candidate.expectations = candidate.expectations | lists
    stored = ("prompt", "group", "notes", "expectations", "provenance")
    candidate.byte_size = len(msgspec.json.encode({name: getattr(candidate, name) for name in stored}))


def check_room(session: Session, exploration_id: str) -> None:
    """Once the session holds the change."""
    totals = select(func.count(StoredCandidate.id), func.sum(StoredCandidate.byte_size))
    count, size = session.execute(totals.where(StoredCandidate.exploration_id == exploration_id)).one()
    if count > MOST_CANDIDATES:
        raise Invalid(
            f"An exploration holds at most {MOST_CANDIDATES} candidates, and this would make {count}. Start another.",
            code="too_many_candidates",
        )
    if (size or 0) > LARGEST_JSON:
        message = "An exploration's candidates may total 2 MiB of JSON. Shorten them, or start another."
        raise Invalid(message, code="candidates_too_large")


def _check_lengths(sent: dict[str, Any]) -> None:
    for name in ("prompt", "rubric"):
        if len((sent.get(name) or "").strip()) > LONGEST_TEXT:
            raise Invalid(f"Its {name} is longer than {LONGEST_TEXT:,} characters. Shorten it.")
    for name in EXPECTATIONS:
        entries = sent.get(name, [])
        if len(entries) > MOST_ENTRIES:
            raise Invalid(f"Its {name} has {len(entries):,} entries. Give at most {MOST_ENTRIES}.")
        if any(len(entry.strip()) > LONGEST_NAME for entry in entries):
            raise Invalid(f"An entry of its {name} is longer than {LONGEST_NAME} characters. Shorten it.")


def _distinct(entries: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, entries))))


def _provenance(given: GivenProvenance, scrubber: Scrubber, recording_id: str | None) -> dict[str, Any]:
    kept: dict[str, Any] = {
        name: [text[:LONGEST_PROVENANCE] for text in scrubbed(getattr(given, name)[:MOST_ENTRIES], scrubber)]
        for name in ("urls", "steps", "screenshots")
    }
    if recording_id and given.recording_id == recording_id:
        kept |= given.model_dump(include={"recording_id", "range"})
    return kept

"""What a scenario result itself keeps, for where its runs and its trace are silent or gone."""

from datetime import datetime, timedelta

from pilothouse.scoring.results import Result
from pilothouse.sessions.timeline_schemas import Lanes
from pilothouse.sessions.timelines.entries import Place, message_entry, tool_entry


def add_result(lanes: Lanes, result: Result, ended: datetime) -> None:
    """Only into lanes that are empty. A result keeps the order of its calls, and not their times."""
    began = ended - timedelta(milliseconds=min(result.duration_ms or 0, 86_400_000))
    if not lanes.message:
        turns = (("user", result.prompt, began), ("assistant", result.answer, ended))
        lanes.message += [message_entry(Place(f"message-{role}", at), role, text) for role, text, at in turns if text]
    if not lanes.tool:
        for number, call in enumerate(result.tool_calls, 1):
            place = Place(f"tool-{number}", began + (ended - began) * number / (len(result.tool_calls) + 1))
            error = call.detail or "The tool failed without a message." if call.error else None
            lanes.tool.append(tool_entry(place, call.name, call.arguments, None, error))

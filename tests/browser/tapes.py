"""Recordings of pages, written out as rrweb would give them."""

import time

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.recordings.storing import add_events, end_recording, open_recording

START = int(time.time() * 1000) - 3_600_000
HEADING, BODY = 6, 4


def element(id, tag, *children, **attributes):
    return {"type": 2, "id": id, "tagName": tag, "attributes": attributes, "childNodes": list(children)}


def page_at(ms, heading, url="https://shop.example/"):
    body = element(BODY, "body", element(5, "h1", {"type": 3, "id": HEADING, "textContent": heading}))
    document = {"type": 0, "id": 1, "childNodes": [element(2, "html", element(3, "head"), body)]}
    return [
        event(ms, 4, {"href": url, "width": 1280, "height": 720}),
        event(ms, 2, {"node": document, "initialOffset": {"top": 0, "left": 0}}),
    ]


def change_at(ms, heading=None, **changes):
    texts = [{"id": HEADING, "value": heading}] if heading else []
    return event(ms, 3, {"source": 0, "texts": texts, "attributes": [], "removes": [], "adds": [], **changes})


def event(ms, type, data):
    return {"kind": "rrweb", "timestamp": START + ms, "data": {"type": type, "data": data}}


def store(platform, *batches, status="completed", source="agent", **links):
    recording = open_recording(platform, DEFAULT_TENANT, source=source, **links)
    for batch in batches:
        add_events(platform, DEFAULT_TENANT, recording.id, batch)
    end_recording(platform, DEFAULT_TENANT, recording.id, status)
    return recording.id


def replayed(page):
    return page.frame_locator("iframe[title='Browser replay']").frame_locator("iframe[title='Recorded page']")

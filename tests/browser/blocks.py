"""One of each block, and blocks as a careless model might write them."""

import json
from base64 import b64encode

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="96" height="96"><circle cx="48" cy="48" r="36" fill="teal"/></svg>'
)
PICTURE = f"data:image/svg+xml;base64,{b64encode(SVG.encode()).decode()}"
REGIONS = [
    {"region": "EMEA", "revenue": 1240000, "profit": 310000},
    {"region": "Americas", "revenue": "$1,410,000", "profit": 420000},
    {"region": "APAC", "revenue": 710000, "profit": -90000},
]
WEEKS = [{"week": f"W{n}", "opened": 40 + n * 7 % 23, "closed": 30 + n * 3} for n in range(1, 13)]
FORM = {
    "type": "form",
    "title": "Book a follow-up",
    "submit": "Book call",
    "fields": [
        {"name": "date", "label": "Date", "type": "text", "required": True, "placeholder": "Any weekday"},
        {"name": "time", "label": "Time", "type": "select", "options": ["09:00", "11:00", "15:00"]},
        {"name": "seats", "type": "number"},
        {"name": "notes", "label": "Notes", "type": "textarea"},
        {"name": "submit", "label": "Send an invitation", "type": "checkbox"},
    ],
}
CHOICES = {"type": "choices", "prompt": "Which region next?", "options": ["EMEA", "Americas", "APAC"]}
EVERY = [
    {"type": "card", "title": "Trail lamp", "body": "Runs **40 hours**.", "image_url": PICTURE, "footer": "In stock"},
    {"type": "stat", "label": "Refunds", "value": 12, "delta": "+3", "tone": "negative"},
    {
        "type": "stats",
        "items": [
            {"label": "Revenue", "value": "$3.36M", "delta": "+11%", "tone": "positive"},
            {"label": "Deals", "value": "113"},
        ],
    },
    {"type": "table", "columns": ["region", "revenue", "profit"], "rows": [*REGIONS[:2], ["APAC", 710000, -90000]]},
    {"type": "chart", "chart": "bar", "title": "Bars", "x": "region", "series": ["revenue", "profit"], "data": REGIONS},
    {"type": "chart", "chart": "line", "title": "Lines", "x": "week", "series": ["opened", "closed"], "data": WEEKS},
    {"type": "chart", "chart": "area", "title": "Area", "x": "week", "series": ["closed"], "data": WEEKS},
    {"type": "chart", "chart": "pie", "title": "Pie", "x": "region", "series": ["revenue"], "data": REGIONS},
    {"type": "list", "title": "Next steps", "items": ["Call the carrier", "Send a new lamp"], "ordered": True},
    {"type": "progress", "label": "Quota", "value": 72},
    FORM,
    CHOICES,
    {"type": "image", "url": "https://pictures.example/map.png", "alt": "A map", "caption": "Where it was last seen"},
    {"type": "callout", "tone": "warning", "title": "Running late", "body": "The carrier is two days behind."},
    {"type": "code", "language": "html", "code": "<script>alert(1)</script>"},
]
ODD_VALUES = [None, True, -1e308, 10**30, "", "constructor", "w" * 3000, [], [None, [], {}], {"toString": 1}]


def fenced(blocks):
    return f"```ui\n{json.dumps(blocks, indent=1)}\n```"


def with_odd_fields(value):
    """Each block, with each of its fields in turn holding this value."""
    return [block | {field: value} for block in EVERY for field in block]

"""A script that sends its traces to a console elsewhere, with card numbers masked.

PILOTHOUSE_URL=http://127.0.0.1:4318 python remote.py "Where is my order 1042?"

A shared console also needs PILOTHOUSE_API_KEY.
"""

import os
import sys

from support_agent import agent

import pilothouse

pilothouse.instrument(
    os.environ["PILOTHOUSE_URL"],
    os.environ.get("PILOTHOUSE_API_KEY"),
    service="support-script",
    capture_bodies=True,
    redact=[r"\b\d{4}(?:[ -]?\d{4}){3}\b"],
)

print(agent.run_sync(sys.argv[1]).output)

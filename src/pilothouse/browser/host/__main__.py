import asyncio
import sys

import msgspec

from pilothouse.browser.host.server import serve
from pilothouse.browser.protocol import Launch

asyncio.run(serve(msgspec.json.decode(sys.stdin.buffer.readline(), type=Launch)))

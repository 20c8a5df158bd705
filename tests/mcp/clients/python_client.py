"""Connects the official client to a URL. It prints the tools, then makes a call for each line that it reads."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(url, handshake):
    headers = {"Authorization": f"Bearer {os.environ['KEY']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=handshake) as client,
    ):
        print(json.dumps([tool.name for tool in (await client.list_tools()).tools]), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await client.call_tool(**json.loads(line))
            print(result.model_dump_json(by_alias=True), flush=True)


asyncio.run(main(*sys.argv[1:]))

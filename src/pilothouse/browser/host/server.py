"""Listens for servers' requests, until the server that started this process is gone or nobody needs a browser."""

import asyncio
import hmac
import os
import sys
import threading
import traceback
from contextlib import suppress
from functools import partial

from pilothouse.browser import actions, protocol
from pilothouse.browser.host.acts import act
from pilothouse.browser.host.errors import FAILURES, Refusal, explain, gone
from pilothouse.browser.host.gestures import steer
from pilothouse.browser.host.pool import Pool
from pilothouse.browser.host.signing_in import sign_in
from pilothouse.browser.host.tasks import in_background, unless
from pilothouse.browser.host.watching import hang_up, stream_to

REQUEST_SECONDS = 30
# Only a page knows the title that its script has set, and a look does not wait for a busy one.
TITLE_SECONDS = 0.05


async def serve(launch: protocol.Launch) -> None:
    loop, orphaned = asyncio.get_running_loop(), asyncio.Event()

    def wait_for_end_of_input() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        loop.call_soon_threadsafe(orphaned.set)

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()
    pool = Pool(launch)
    listener = await asyncio.start_server(partial(_converse, pool, launch.token.encode()), launch.listen_on, 0)
    print(listener.sockets[0].getsockname()[1], flush=True)
    await unless(orphaned, pool.until_idle_or_broken())
    listener.close()
    await pool.stop()


async def _converse(pool: Pool, token: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, EOFError, ValueError, asyncio.CancelledError):
        async with asyncio.timeout(REQUEST_SECONDS):
            request = protocol.decode_request(await protocol.read_message(reader))
        try:
            if not hmac.compare_digest(request.token.encode(), token):
                raise gone()
            reply = await _answer(pool, request, reader, writer)
        except FAILURES as error:
            reply = protocol.Refused(error.reason if isinstance(error, Refusal) else "failed", explain(error))
        except Exception:  # Hanging up would tell the server that the session is gone.
            traceback.print_exc()
            reply = protocol.Refused("failed", "The browser host failed. The server's log says why.")
        protocol.write_message(writer, reply)
    writer.close()


async def _answer(
    pool: Pool, request: protocol.Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> protocol.Reply:
    command = request.command
    if isinstance(command, protocol.Open):
        await pool.open(request.session_id, command.saved)
        return protocol.Done()
    session = pool.find(request.session_id)

    async def carry_out() -> protocol.Reply:
        match command:
            case protocol.Look():
                await asyncio.wait([session.tabs.current.refresh_title()], timeout=TITLE_SECONDS)
                return session.state()
            case protocol.Save():
                return await session.save()
            case protocol.Drain():
                return await session.recorder.drain(command) if session.recorder else protocol.Recorded()
            case protocol.Capture():
                return await session.screen.capture(session.tabs.current)
            case protocol.Act(action=actions.Wait()):  # An interrupt hangs up on it, and a person wants its turn.
                hung_up = asyncio.Event()
                in_background(hang_up(reader)).add_done_callback(lambda _: hung_up.set())
                return await unless(hung_up, act(session, command)) or protocol.Done()
            case protocol.Act():
                return await act(session, command)
            case protocol.Steer():
                await steer(session, command)
            case protocol.Hide():
                session.secrets.add(command.values)
            case protocol.SignIn():
                return await sign_in(session, command)
            case protocol.Watch():
                await stream_to(session, reader, writer)
        return protocol.Done()

    if isinstance(command, protocol.Close):
        await session.close()
        return protocol.Done()
    try:
        reply = await unless(session.ended, carry_out())
    except FAILURES:
        if not session.ended.is_set():
            raise
        reply = None
    if reply is None or session.ended.is_set():
        raise gone()
    return reply

"""Carries out a grant's command."""

import asyncio
from base64 import b64encode
from functools import partial
from typing import Any, TypeVar

from pilothouse.browser import protocol
from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.models import BrowserSession
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.handoff import commands
from pilothouse.handoff.errors import CommandTimedOut, access_ended, session_ended
from pilothouse.handoff.models import Grant
from pilothouse.handoff.schemas import BrowserScreenshot, CommandResult, GestureDone, Handover
from pilothouse.handoff.standing import Standing, has_ended, read_standing
from pilothouse.runs.browsing import control as browsing
from pilothouse.runs.browsing import undriven
from pilothouse.runs.feature import Runs

T = TypeVar("T")

COMMAND_SECONDS = 30


async def carry_out(runs: Runs, grant: Grant, standing: Standing, arguments: commands.Arguments) -> CommandResult:
    browser = standing.require(grant)
    try:
        match arguments:
            case commands.Status():
                return standing.status(grant, await _ask(runs, browser, protocol.Look(), protocol.PageState))
            case commands.Screenshot():
                frame = await _ask(runs, browser, protocol.Capture(), protocol.Frame)
                data = b64encode(frame.data).decode()
                return BrowserScreenshot(data=data, content_type="image/jpeg", width=frame.width, height=frame.height)
            case commands.Gesture():
                steer = await runs.in_worker(_steer, runs, grant, standing.control, arguments)
                await _ask(runs, browser, steer, protocol.Done)
                return GestureDone()
        return await _hand_over(runs, grant, standing, arguments)
    except Conflict as conflict:
        if conflict.code != "RUN_ENDED":
            raise
        if grant.sandbox_id:  # Its browser outlives the run that drove it.
            return await carry_out(runs, grant, await read_standing(runs, grant), arguments)
        raise access_ended("This grant's run has ended.") from None


def _steer(runs: Runs, grant: Grant, control: browsing.Control, arguments: commands.Gesture) -> protocol.Steer:
    gesture = arguments.for_host()
    take = browsing.take_control if control.run_id else undriven.take
    return protocol.Steer(gesture, take(runs, control, _operator(grant, control)), grant.id)


def _operator(grant: Grant, control: browsing.Control) -> browsing.Operator:
    return browsing.Operator(grant.id, grant.issued_by, partial(has_ended, control))


async def _hand_over(runs: Runs, grant: Grant, before: Standing, arguments: commands.Arguments) -> Handover:
    await runs.in_worker(_change_hands, runs, grant, before.control, arguments)
    handover = (await read_standing(runs, grant)).handover(grant)
    if isinstance(arguments, commands.HumanInput) and (answered := before.handover(grant).human_action):
        # The run may have gone on already, but the reply is about this answer.
        handover.human_action = answered.model_copy(update={"response_accepted": True})
    return handover


def _change_hands(runs: Runs, grant: Grant, control: browsing.Control, arguments: commands.Arguments) -> None:
    operator = _operator(grant, control)
    match arguments:
        case commands.Interrupt() if not control.run_id:
            undriven.take(runs, control, operator)
        case commands.Resume() if not control.run_id:
            undriven.let_go(runs, control, operator)
        case commands.Interrupt():
            browsing.interrupt(runs, control, operator)
        case commands.Resume(guidance=guidance):
            scrubbed = runs.platform.vault.scrubber(grant.tenant_id).scrub(guidance or "")
            browsing.hand_back(runs, control, operator, scrubbed)
        case commands.HumanInput(checkpoint_id=checkpoint_id, response=response):
            browsing.answer_checkpoint(runs, control, operator, checkpoint_id, response)


async def _ask(runs: Runs, browser: BrowserSession, command: Any, expected: type[T]) -> T:
    try:
        async with asyncio.timeout(COMMAND_SECONDS):
            return await runs.browsers.reach(browser).ask(command, expected)
    except TimeoutError:
        raise CommandTimedOut(
            f"The browser did not answer in {COMMAND_SECONDS} seconds. The command may still have had its effect, "
            "so look at the page before you repeat it."
        ) from None
    except BrowserRefused as refusal:
        if refusal.reason == "gone":
            await runs.in_worker(runs.browsers.note_gone, browser)
            raise session_ended() from None
        if refusal.reason == "stale":
            raise Conflict("The browser has gone back to the agent. Interrupt it again.", code="NOT_PAUSED") from None
        raise Invalid(refusal.message, code="COMMAND_FAILED") from None

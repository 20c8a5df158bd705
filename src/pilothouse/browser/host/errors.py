import re

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import TimeoutError as PlaywrightTimeout

from pilothouse.browser.protocol import Reason


class Refusal(Exception):
    """The message is fit for a model or a person to read."""

    def __init__(self, message: str, reason: Reason = "failed") -> None:
        super().__init__(message)
        self.reason = reason


def gone() -> Refusal:
    return Refusal("The browser has stopped.", "gone")


FAILURES = (Refusal, PlaywrightError, TimeoutError)
_OBSTACLES = {
    "intercepts pointer events": "Another element covers it.",
    "is not visible": "The element is not visible.",
    "is not enabled": "The element is disabled.",
    "is not editable": "The element is read-only.",
    "did not find some options": "The list has no such option.",
}


def is_timeout(error: Exception) -> bool:
    return isinstance(error, TimeoutError | PlaywrightTimeout)


def explain(error: Exception) -> str:
    """Leaves out Playwright's call log, which quotes what was typed and the page's markup."""
    if isinstance(error, Refusal):
        return str(error)
    if is_timeout(error):
        obstacles = (sentence for sign, sentence in _OBSTACLES.items() if sign in str(error))
        return next(obstacles, "The page did not answer in time.")
    return re.sub(r"^\w+\.\w+: (Error: )?", "", str(error).partition("\n")[0])[:300]

"""Puts into a recorded element what it links to. A page may not read another origin's files, so the host does it."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from pilothouse.browser.host.responses import Responses

MOST_IMPORTS = 50
# Of a whole session. Each snapshot repeats its images, which must not fill the recording.
MOST_IMAGE_CHARACTERS = 20_000_000
_IMPORT = re.compile(
    r"""@import\s*+(?:url\(\s*+)?(?:(["'])([^"']{1,2000})\1|([^"'()\s]{1,2000}+))\s*+\)?([^;{}]{0,200}+);"""
)


class Inliner:
    def __init__(self, responses: Responses) -> None:
        self._responses, self._image_room = responses, MOST_IMAGE_CHARACTERS

    def inline(self, tag: object, attributes: dict[str, object]) -> int:
        """Gives the length of what it wrote."""
        match tag, attributes:
            case _, {"_cssText": str(css)}:
                written = attributes["_cssText"] = self._with_imports(css, "", set())
            case "link", {"href": str(address)} if sheet := self._responses.sheet(address):
                written = attributes["_cssText"] = self._with_imports(sheet, address, {address})
                del attributes["href"]
            case "img", {"src": str(address)} if self._image_room > 0 and (image := self._responses.image(address)):
                written = attributes["src"] = image
                attributes.pop("srcset", None)
                self._image_room -= len(image)
            case _:
                return 0
        return len(written)

    def _with_imports(self, css: str, address: str, seen: set[str]) -> str:
        def replace(found: re.Match[str]) -> str:
            with suppress(ValueError):
                imported = urljoin(address, found[2] or found[3])
                if imported not in seen and len(seen) < MOST_IMPORTS and (text := self._responses.sheet(imported)):
                    seen.add(imported)
                    return _on_condition(self._with_imports(text, imported, seen), found[4].strip())
            return found[0]

        return _IMPORT.sub(replace, css)


def _on_condition(css: str, condition: str) -> str:
    """What follows the address in an `@import`."""
    if layer := re.match(r"layer(?:\(([^)]*)\))?\s*", condition):
        return _on_condition(f"@layer {layer[1] or ''} {{{css}}}", condition[layer.end() :])
    return f"@media {condition} {{{css}}}" if condition and not condition.startswith("supports") else css

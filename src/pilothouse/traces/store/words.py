"""What counts as a word, for both the index and the query, so that both databases give the same answer."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex
from xxhash import xxh3_64_hexdigest

# Folding removes this sign from text. Alone it keeps a phrase from running on into the next text; as a first
# character it marks a facet.
MARK = "§"
MAX_PHRASE_WORDS = 200

_ACCENTS = regex.compile(
    r"[\p{Mn}&&[\p{Inherited}\p{Arabic}\p{Hebrew}]--[\u3099\u309a]]+|[\u0640\u00ad\u200c\u200d]", regex.V1
)
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}\x00-\x7f]+")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Extended_Pictographic}]+"
)
# Letters with a stroke, which Unicode does not take apart.
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "ħ": "h"}
# Takes some of what follows along, so that accented prose is folded in stretches and not letter by letter.
_NOT_ASCII = re.compile(r"[^\x00-\x7f].{0,60}", re.DOTALL)
_REMEMBERED_CHARACTERS = 100_000
_WORD = re.compile(r"[a-z0-9\x80-\U0010ffff]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_CODE_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
# The start of a JSON or Python object or list of strings, or text that is one JSON string.
_QUOTED = re.compile(r"""[{\[]\s*\\*["']|\A".*"\Z""", re.DOTALL)
_QUERY_PART = re.compile(r'["“”„]([^"“”„]*)["“”„]?(\*?)|([^\s"“”„]+)')


class Term(NamedTuple):
    """Words that must follow one another."""

    words: tuple[str, ...]
    # The last word need only begin a word.
    prefix: bool = False


def fold(text: str) -> str:
    """Leaves ASCII as it is. In the result, any other character is a lower-case, unaccented part of a word."""
    if text.isascii():
        return text
    return _NOT_ASCII.sub(lambda stretch: stretch[0].translate(_folded), unicodedata.normalize("NFKC", text))


class _FoldedCharacters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", chr(code).casefold()))
        letters = _NOT_LETTERS.sub(" ", unicodedata.normalize("NFC", _STROKED.get(bare, bare)))
        if len(self) > _REMEMBERED_CHARACTERS:
            self.clear()
        # In a script without spaces each character is a word, so any run of them is a phrase.
        return self.setdefault(code, f" {letters} " if _UNSPACED.match(letters) else letters)


_folded = _FoldedCharacters()


def split(folded: str) -> list[str]:
    return _WORD.findall(folded.lower())


def unescaped(text: str) -> str:
    """Text as JSON's escapes spell it, so that a word is found however it was written."""
    if "\\" not in text or not _QUOTED.search(text):
        # In plain text a backslash is itself, as in a Windows path.
        return _decoded(_CODE_ESCAPE, text)
    for _ in range(3):
        holds_json = '\\":' in text
        text = _decoded(_ESCAPE, text)
        if not holds_json and "\\u" not in text:
            break
    return text


def _decoded(escapes: re.Pattern[str], text: str) -> str:
    if "\\" not in text:
        return text
    return escapes.sub(_escaped_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped_character(match: re.Match[str]) -> str:
    if match[1]:
        return chr(int(match[1], 16) or 32)
    return " " if match[2] in "nrt" else match[2] if match[2] in '\\"' else match[0]


def parse_query(query: str) -> list[Term]:
    """Any input is a query. What holds no word is left out."""
    terms = []
    for phrase, phrase_star, bare in _QUERY_PART.findall(query):
        text = phrase or bare
        if words := split(fold(text))[:MAX_PHRASE_WORDS]:
            terms.append(Term(tuple(words), bool(phrase_star) or text.endswith("*")))
    return list(dict.fromkeys(terms))


@lru_cache(maxsize=4096)
def facet_word(pair: str) -> str:
    """The word that stands in the index for `name=value`."""
    return MARK + xxh3_64_hexdigest(pair.encode())[:12]


def facet(name: str, value: str) -> Term:
    return Term((facet_word(f"{name}={value}"),))

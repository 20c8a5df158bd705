"""The manual names only what exists."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from typer.main import get_command

from pilothouse.cli.main import commands
from tests.support.processes import REPOSITORY

DOCS = sorted(REPOSITORY.glob("docs/*.md"))
PAGES = [*REPOSITORY.glob("*.md"), *DOCS, *REPOSITORY.glob("examples/*/README.md")]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def inline_tokens(page):
    return [child for token in tokens_of(page) for child in token.children or []]


@cache
def anchors_of(page):
    """As GitHub makes them from headings."""
    found, tokens = [], tokens_of(page)
    for heading in [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]:
        slug = re.sub(r"[^\w -]", "", "".join(child.content for child in heading.children).lower()).replace(" ", "-")
        found.append(slug)
    return {slug + (f"-{found[:at].count(slug)}" if slug in found[:at] else "") for at, slug in enumerate(found)}


def local_links(page):
    for token in inline_tokens(page):
        if (link := token.attrs.get("href") or token.attrs.get("src")) and not (parts := urlsplit(link)).scheme:
            yield (page.parent / unquote(parts.path)).resolve() if parts.path else page, parts.fragment


def code_in(page):
    blocks = [token.content.replace("\\\n", " ") for token in tokens_of(page) if token.type == "fence"]
    return "\n".join([*blocks, *(token.content for token in inline_tokens(page) if token.type == "code_inline")])


def flags_by_command(command=None, path=()):
    command = command or get_command(commands)
    if not hasattr(command, "commands"):
        return {path: [set(each.opts + each.secondary_opts) for each in command.params if each.opts[0][0] == "-"]}
    return {
        name: flags
        for word, child in command.commands.items()
        for name, flags in flags_by_command(child, (*path, word)).items()
    }


def test_every_link_and_anchor_resolves():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in local_links(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken, str(broken)


def test_the_readme_leads_to_every_page_and_every_image_is_shown():
    assert set(DOCS) - {target for target, _ in local_links(REPOSITORY / "README.md")} == set()
    assert set(REPOSITORY.glob("docs/images/*")) - {target for p in PAGES for target, _ in local_links(p)} == set()


def test_the_source_files_that_the_architecture_names_exist():
    paths = "\n".join(f"{path.as_posix()}{'/' * path.is_dir()}" for path in (REPOSITORY / "src/pilothouse").rglob("*"))
    for page in ("architecture.md", "internals.md"):
        named = re.findall(r"^[\w/]+(?:\.py|\w/)$", code_in(REPOSITORY / "docs" / page), re.MULTILINE)
        assert named
        gone = [name for name in named if f"/{name}\n" not in f"{paths}\n" and not (REPOSITORY / name).exists()]
        assert not gone, str(gone)


def test_every_command_line_in_the_manual_has_a_real_command_and_real_flags():
    known, wrong = flags_by_command(), []
    for page in PAGES:
        for line in re.findall(r"(?:^|[(|&;] ?)pilothouse ([a-z][^\n#|;&()]*)", code_in(page), re.MULTILINE):
            words = tuple(line.split()[:2])
            fitting = [flags for name, flags in known.items() if name[: len(words)] == words[: len(name)]]
            allowed = {"--help"}.union(*(spellings for flags in fitting for spellings in flags))
            if not fitting or set(FLAG.findall(line)) - allowed:
                wrong.append((page.name, line))
    assert not wrong, str(wrong)

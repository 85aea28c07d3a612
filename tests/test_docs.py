"""Runs the examples of each page from top to bottom, and follows its links."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import pytest

PROJECT = Path(__file__).resolve().parent.parent
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").rglob("*.md"))]
TUTORIAL = PROJECT / "docs" / "tutorial.md"  # opens a window, so test_tutorial.py runs it

# Inline links and images, reference definitions, and HTML attributes.
TARGET = re.compile(r"""(?:\]\(\s*<?|^\[[^\]]+\]:\s*<?|\b(?:src|href)=["'])([^\s)>"']+)""", re.MULTILINE)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The names that GitHub gives the headings. It numbers those that repeat."""
    headings = re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE)
    names = Counter(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def leads_somewhere(page, target):
    name, _, anchor = unquote(target).partition("#")
    file = page.parent / name if name else page
    return file.exists() and (not anchor or file.suffix != ".md" or anchor in anchors(file))


def broken_links(page):
    targets = TARGET.findall(re.sub(r"`[^`\n]*`", "", prose(page)))
    relative = [target for target in targets if not re.match(r"[a-z]+:", target)]
    return [target for target in relative if not leads_somewhere(page, target)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL and examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, monkeypatch):
    monkeypatch.chdir(PROJECT)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)
    for value in names.values():
        if type(value).__name__ == "CollisionWorld":
            value.stop()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# Why don't `a` and b?\n## Twice\n## Twice\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n"
        "[a](#top) [b](other.md#why-dont-a-and-b) [c](other.md#twice-1) [d](https://example.org) `f[0](x)`\n"
        '[e](#bottom) [f](other.md#comment) [g](other.md#twice-2) ![h](gone.png "t") <img src="lost.svg">\n'
        "[i]: missing.md\n"
    )
    expected = ["#bottom", "other.md#comment", "other.md#twice-2", "gone.png", "lost.svg", "missing.md"]
    assert broken_links(page) == expected

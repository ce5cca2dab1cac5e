"""Reads the manual, and adapts its Python examples to the toy pair."""

import re

from tests.support import toy
from tests.support.base import ROOT

PATHS = {
    path.name: path for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
}
PAGES = {name: path.read_text("utf-8") for name, path in PATHS.items()}
_BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```")


def blocks(page, language=""):
    """Returns the content of the page's code blocks in that language."""
    return [text for kind, text in _BLOCK.findall(PAGES[page]) if kind == language]


def prose(page):
    """Returns the page without its code blocks."""
    return _BLOCK.sub("", PAGES[page])


def python(page):
    """Returns the page's Python examples, with the toy pair in the place of German and English."""
    changes = {
        "demo-de-en": "own-aa-bb",
        "de-en": "aa-bb",
        '"de"': '"aa"',
        'en"': 'bb"',
        "Es werde Licht!": toy.lines("test", "aa")[0],
        "german.txt": toy.folder() / "mono.aa",
        "english.txt": toy.folder() / "mono.bb",
        "test.de": toy.folder() / "test.aa",
        "test.en": toy.folder() / "test.bb",
        # The check of meaning would give so short a run the lexicon's translations and score.
        '{"train.steps": 500}': toy.settings() | {"train.steps": 2, "text.check_meaning": False},
    }
    pattern = "|".join(map(re.escape, changes))
    return [re.sub(pattern, lambda m: str(changes[m[0]]), code) for code in blocks(page, "python")]

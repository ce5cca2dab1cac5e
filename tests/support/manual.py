"""The manual's examples, with the toy pair in the place of German and English."""

import re

from tests.support import toy
from tests.support.base import ROOT

PAGES = {p.name: p.read_text("utf-8") for p in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def blocks(page, language=""):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", PAGES[page])
    return [text for kind, text in found if kind == language]


def python(page):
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
        '{"train.steps": 500}': toy.settings() | {"train.steps": 2},
    }
    pattern = "|".join(map(re.escape, changes))
    return [re.sub(pattern, lambda m: str(changes[m[0]]), code) for code in blocks(page, "python")]

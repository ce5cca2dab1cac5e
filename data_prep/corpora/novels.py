"""Novels of 1840 to 1920, each written in its own language, so no story is shared.

They come from the European Literary Text Collection (public-domain text, CC BY 4.0 markup). The
dev and test sets are by the contributors of tatoeba.org (CC BY 2.0 FR), from the Tatoeba Challenge.
"""

import functools
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, raw_lines
from data_prep.common.normalization import normalise
from data_prep.corpora.base import Corpus
from data_prep.corpora.download import checked_mirror, fetch, is_url, location_in

PAIRS = ("de-en", "fr-en", "hu-en")
_CODES = {"de": "deu", "en": "eng", "fr": "fra", "hu": "hun"}
_GITHUB = "https://raw.githubusercontent.com"
_TATOEBA = "OPUS-MT-testsets"
# The address of each repository. A mirror has a folder with each of these names.
_HOMES = {
    "ELTeC-deu": f"{_GITHUB}/COST-ELTeC/ELTeC-deu/d1eed488bd579ee95151b1a291a0056a90c36fa4",
    "ELTeC-eng": f"{_GITHUB}/COST-ELTeC/ELTeC-eng/3db3b6738a836f0e1b276b6c9703e42f4297f978",
    "ELTeC-fra": f"{_GITHUB}/COST-ELTeC/ELTeC-fra/83f0a43fdb967cd1db646027a1a237307e4924a1",
    "ELTeC-hun": f"{_GITHUB}/COST-ELTeC/ELTeC-hun/5977c034202ff3be32f035a3c3782e97f84f90dc",
    _TATOEBA: f"{_GITHUB}/Helsinki-NLP/{_TATOEBA}/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180",
}
_PARAGRAPHS = "{*}text/{*}body//{*}p"
_TEST_PAIRS, _DEV_PAIRS = 1000, 500
_MIN_ENGLISH_WORDS = 6
_TEXT_BYTES = 50_000_000  # about, in each language


@functools.cache
def _digests() -> dict[str, str]:
    """Returns the sha256 of each file, by its path in a mirror."""
    lines = Path(__file__).with_name("novels.sha256").read_text("utf-8").splitlines()
    return {path: digest for digest, path in map(str.split, lines)}


def split_pairs(other: Sequence[str], english: Sequence[str]) -> dict[str, list[tuple[str, str]]]:
    """Returns the sentence pairs of "test" and of "dev", chosen from aligned Tatoeba lines.

    Each pair has the line of `other` first and that of `english` second. Short sentences are left
    out, and no sentence is in two pairs.
    """
    pairs, seen_other, seen_english = [], set(), set()
    for sentence, translation in zip(other, english, strict=True):
        is_new = sentence not in seen_other and translation not in seen_english
        if is_new and len(translation.split()) >= _MIN_ENGLISH_WORDS:
            pairs.append((sentence, translation))
            seen_other.add(sentence)
            seen_english.add(translation)
    random.Random(1).shuffle(pairs)
    return {"test": pairs[:_TEST_PAIRS], "dev": pairs[_TEST_PAIRS : _TEST_PAIRS + _DEV_PAIRS]}


class Novels(Corpus):
    """English with German, French or Hungarian, from GitHub or a `mirror`, a paragraph a line."""

    def __init__(self, languages: Sequence[str], mirror: str | None, cache: Path) -> None:
        self._other = next(language for language in languages if language != "en")
        self._mirror, self._cache = checked_mirror(mirror), cache
        self._repositories = {language: f"ELTeC-{_CODES[language]}" for language in languages}
        if self._mirror and not is_url(self._mirror):
            for name in (*self._repositories.values(), _TATOEBA):
                if not Path(self._mirror, name).is_dir():
                    raise UserError(f"--mirror {mirror} has no folder {name}: unpack a copy there")

    def identity(self) -> object:
        return ["novels", _digests()]

    def monolingual(self, language: str) -> Iterator[str]:
        for path in _digests():
            if path.startswith(f"{self._repositories[language]}/"):
                novel = ElementTree.parse(self._fetch(path))
                for paragraph in novel.iterfind(_PARAGRAPHS):
                    yield normalise(" ".join("".join(paragraph.itertext()).split()))

    def approximate_bytes(self, language: str) -> int:
        return _TEXT_BYTES

    def parallel(self, split: str) -> dict[str, list[str]]:
        pairs = split_pairs(self._tatoeba_lines(self._other), self._tatoeba_lines("en"))[split]
        return {
            self._other: [normalise(sentence) for sentence, _ in pairs],
            "en": [normalise(translation) for _, translation in pairs],
        }

    def _tatoeba_lines(self, language: str) -> list[str]:
        pair = "-".join(sorted([_CODES[self._other], "eng"]))
        folder = f"{_TATOEBA}/datasets/helsinki_nlp/tatoeba/testsets/{pair}"
        path = self._fetch(f"{folder}/tatoeba-test-v2021-08-07.{_CODES[language]}")
        return [line.removesuffix("\n") for line in raw_lines(path, UTF8)]

    def _fetch(self, path: str) -> Path:
        repository, _, name = path.partition("/")
        home = location_in(self._mirror, repository) if self._mirror else _HOMES[repository]
        return fetch(home, name, _digests()[path], self._cache)

"""Upper Sorbian (hsb), Lower Sorbian (dsb) and German, from the WMT tasks of 2020 to 2022.

These are the tasks on unsupervised and very low resource translation (Fraser 2020; Libovický and
Fraser 2021; Weller-Di Marco and Fraser 2022). The text is from the Sorbian Institute and the Witaj
Sprachzentrum. Its repository states no licence.

Much of the monolingual text is one side of a parallel corpus. A line is left out if the parallel
files show that its translation is in the other language's text, so training stays unsupervised.
"""

import functools
import itertools
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.cleaning.findings import Finding
from data_prep.common.errors import UserError
from data_prep.common.lines import read_lines
from data_prep.common.normalization import normalise
from data_prep.corpora.base import Corpus
from data_prep.corpora.download import checked_mirror, fetch, is_url

_REPOSITORY = "mariondimarco/WMT22_UnsupVeryLowResMT_Data"
_HOME = f"https://raw.githubusercontent.com/{_REPOSITORY}/3c71b5147b52adb9c2c8ab752babe53fa6690d5b"
_CREDIT = (
    "The Sorbian corpus is text of the Sorbian Institute and the Witaj Sprachzentrum, published "
    "for the WMT 2020-2022 tasks on unsupervised and very low resource translation. "
    f"github.com/{_REPOSITORY} states no licence: check its terms before you use or share the "
    "text, or a model trained on it"
)


class _PairFiles(NamedTuple):
    """The files of one language pair. A name without a suffix stands for one file a language."""

    monolingual: dict[str, tuple[str, ...]]  # Each language's training text.
    parallel: tuple[str, ...]  # NAME.LANGUAGE.gz, read only to find the lines to leave out.
    archive: str  # A tar file with the dev and test sets.
    sets: dict[str, str]  # NAME.LANGUAGE in that archive, for "dev" and for "test".


_LOWER_SORBIAN = ("66408_DSB_monolingual.txt.gz", "8815_DSB_wikipedia_2021.txt.gz")
_FILES = {
    "dsb-hsb": _PairFiles(
        {"dsb": _LOWER_SORBIAN, "hsb": ("train.hsb-de.hsb.gz", "train2021.hsb-de.hsb.gz")},
        parallel=("train_dsb_hsb_62564",),
        archive="devtest_dsb_hsb_2022.tar.gz",
        sets={"dev": "valid_dsb_hsb", "test": "dev_dsb_hsb_new"},
    ),
    "de-hsb": _PairFiles(
        {
            "de": ("train.hsb-de.de.gz", "40194_train_dsb_de.de.gz"),
            "hsb": ("train2021.hsb-de.hsb.gz",),
        },
        parallel=("train.hsb-de", "train2021.hsb-de"),
        archive="devtest.tar.gz",
        sets={"dev": "devel.hsb-de", "test": "devel_test.hsb-de"},
    ),
    "de-dsb": _PairFiles(
        {"de": ("train.hsb-de.de.gz", "train2021.hsb-de.de.gz"), "dsb": _LOWER_SORBIAN},
        parallel=("40194_train_dsb_de",),
        archive="devtest.dsb-de.tgz",
        sets={"dev": "devel.dsb-de", "test": "devel_test.dsb-de"},
    ),
}
PAIRS = tuple(_FILES)


@functools.cache
def _digests() -> dict[str, str]:
    """Returns the sha256 of each file of the repository that is used, by its name."""
    lines = Path(__file__).with_name("sorbian.sha256").read_text("utf-8").splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


class Sorbian(Corpus):
    """Two of the three languages, from GitHub or from a `mirror` of the repository."""

    def __init__(self, languages: Sequence[str], mirror: str | None, cache: Path) -> None:
        self._languages = sorted(languages)
        self._files = _FILES["-".join(self._languages)]
        self._mirror, self._cache = checked_mirror(mirror) or _HOME, cache
        if not is_url(self._mirror) and not Path(self._mirror, self._files.archive).is_file():
            raise UserError(
                f"--mirror {mirror} has no {self._files.archive}: give a folder with a copy of "
                f"github.com/{_REPOSITORY}"
            )

    def identity(self) -> object:
        return ["sorbian", _digests()]

    def findings(self) -> list[Finding]:
        return [Finding("credit", "note", _CREDIT)]

    def monolingual(self, language: str) -> list[str]:
        return self._training_lines[language]

    def parallel(self, split: str) -> dict[str, list[str]]:
        with tarfile.open(self._fetch(self._files.archive)) as archive:
            return {
                language: _member_lines(archive, f"{self._files.sets[split]}.{language}")
                for language in self._languages
            }

    @functools.cached_property
    def _training_lines(self) -> dict[str, list[str]]:
        """Returns each language's distinct lines, less those that the other text translates."""
        first, second = texts = [self._distinct_lines(language) for language in self._languages]
        translated_pairs = [
            (line, translation)
            for line, translation in self._parallel_training_pairs()
            if line in first and translation in second
        ]
        for line, translation in translated_pairs:
            first.pop(line, None)
            second.pop(translation, None)
        return dict(zip(self._languages, map(list, texts), strict=True))

    def _distinct_lines(self, language: str) -> dict[str, None]:
        """Returns the language's non-blank lines as the keys of a dict, which keeps their order."""
        files = map(self._read, self._files.monolingual[language])
        return dict.fromkeys(filter(None, itertools.chain.from_iterable(files)))

    def _parallel_training_pairs(self) -> Iterator[tuple[str, str]]:
        for name in self._files.parallel:
            first, second = (self._read(f"{name}.{language}.gz") for language in self._languages)
            yield from zip(first, second, strict=True)

    def _read(self, name: str) -> Iterator[str]:
        return read_lines(self._fetch(name))

    def _fetch(self, name: str) -> Path:
        return fetch(self._mirror, name, _digests()[name], self._cache)


def _member_lines(archive: tarfile.TarFile, name: str) -> list[str]:
    """Returns the normalised lines of the file `name` in `archive`."""
    return [normalise(line.decode()) for line in archive.extractfile(name) or ()]

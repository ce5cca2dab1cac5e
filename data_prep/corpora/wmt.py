"""WMT's News Crawl, with the news dev and test sets. The defaults are those of Ai & Fang."""

import itertools
import logging
import sys
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding, read_lines
from data_prep.common.normalization import normalise
from data_prep.common.options import DataOptions
from data_prep.corpora.base import Corpus
from data_prep.corpora.download import (
    checked_mirror,
    fetch_gzip,
    location_in,
    md5,
    without_secrets,
)

if TYPE_CHECKING:
    from sacrebleu.dataset.base import Dataset

PAIRS = ("de-en", "fr-en", "ro-en", "ru-en")
_YEARS = {"ro": range(2015, 2016), "ru": range(2008, 2018)}
_ALL_YEARS = range(2007, 2018)
# The default sets for each language. The names are sacreBLEU's, whose table has their addresses.
_SETS = {
    "dev": {"de": "wmt13", "fr": "wmt13", "ro": "wmt16/dev", "ru": "wmt15"},
    "test": {"de": "wmt16", "fr": "wmt14/full", "ro": "wmt16", "ru": "wmt16"},
}
_NEWS_SETS = ("wmt13", "wmt14/full", "wmt15", "wmt16/dev", "wmt16", "wmt17", "wmt18")
_CRAWL_ENCODING = Encoding(errors="replace")
log = logging.getLogger(__name__)


def news_crawl_url(language: str, year: int) -> str:
    """Returns the URL of one year of a language's News Crawl.

    It is the file that XLM's scripts use. They have no Russian, which is from a later collection.
    """
    name, old, new = f"news.{year}.{language}.shuffled", "www.statmt.org", "data.statmt.org"
    if language == "ru":
        return f"https://{new}/news-crawl/ru/{name}.deduped.gz"
    if year <= 2013:
        return f"https://{old}/wmt14/training-monolingual-news-crawl/{name}.gz"
    if year == 2014:
        return f"https://{old}/wmt15/training-monolingual-news-crawl-v2/{name}.v2.gz"
    task = 17 if language == "fr" else year - 1999
    suffix = ".deduped.gz" if task == 18 else ".gz"
    return f"https://{new}/wmt{task}/translation-task/{name}{suffix}"


class Wmt(Corpus):
    """English with German, French, Romanian or Russian, from statmt.org or from a mirror."""

    def __init__(self, languages: Sequence[str], options: DataOptions) -> None:
        self._other = next(language for language in languages if language != "en")
        self._mirror, self._cache = checked_mirror(options.mirror), options.cache_folder
        self._max_lines = options.sentences
        self._years = {language: _years_of(language, options.years) for language in languages}
        self._files: dict[str, Path] = {}
        self._shares_lines_evenly = bool(options.years)
        self._sets = {split: by_language[self._other] for split, by_language in _SETS.items()}
        for split, name in (("dev", options.dev_set), ("test", options.test_set)):
            if name and name not in (valid := self._datasets()):
                raise UserError(
                    f"{name} has no {self._other}-en: set data.{split}_set to one of "
                    f"{', '.join(valid)}"
                )
            self._sets[split] = name or self._sets[split]

    def identity(self) -> object:
        """Returns which files are read. Their hashes are recorded, so their text cannot change."""
        mirror = self._mirror and without_secrets(self._mirror)
        return ["wmt", mirror, self._years, self._max_lines, self._shares_lines_evenly, self._sets]

    def monolingual(self, language: str) -> Iterator[str]:
        """Yields up to `data.sentences` lines.

        Years that `data.years` names get equal shares of that limit. Without `data.years`, the
        years are read in order until the limit is reached.
        """
        years = self._years[language]
        lines_left = self._max_lines or sys.maxsize
        for index, year in enumerate(years):
            years_left = len(years) - index
            quota = lines_left // years_left if self._shares_lines_evenly else lines_left
            if not quota:
                continue
            lines = read_lines(self._fetch(news_crawl_url(language, year)), _CRAWL_ENCODING)
            for line in itertools.islice(filter(None, lines), quota):
                lines_left -= 1
                yield line

    def parallel(self, split: str) -> dict[str, list[str]]:
        dataset = self._datasets()[self._sets[split]]
        path, names = self._fetch_archive(dataset), dataset.langpairs[f"{self._other}-en"]
        try:
            with tarfile.open(path) as archive:
                first, second = (_segments(archive, name) for name in names)
        except (tarfile.TarError, KeyError, EOFError, zlib.error) as error:
            raise UserError(
                f"{path} is not WMT's archive with {names[0]}: check the mirror"
            ) from error
        if not first or len(first) != len(second):
            raise UserError(
                f"the two sides of the {split} set in {path} have {len(first)} and "
                f"{len(second)} lines: get an unchanged copy"
            )
        return {self._other: first, "en": second}

    def _datasets(self) -> dict[str, "Dataset"]:
        """Returns sacreBLEU's entries for this pair's news sets that come as SGML in a tar file."""
        from sacrebleu.dataset import DATASETS  # Slow to import.

        pair = f"{self._other}-en"
        return {name: DATASETS[name] for name in _NEWS_SETS if pair in DATASETS[name].langpairs}

    def _fetch_archive(self, dataset: "Dataset") -> Path:
        """Returns the tar file of a dev or test set.

        WMT's own file must have the published md5. A mirror may hold the same sets in a repacked
        archive, so there a different md5 only gives a warning.
        """
        assert dataset.data and dataset.md5  # Each of the news sets has both.
        address, published = dataset.data[0], dataset.md5[0]
        is_first_use = address not in self._files
        path = self._fetch(address, None if self._mirror else published)
        if is_first_use and (found := md5(path)) != published:
            log.warning(
                "%s has md5 %s, and WMT's archive has %s: scores on it may not compare with "
                "published ones",
                *(path, found, published),
            )
        return path

    def _fetch(self, address: str, published_md5: str | None = None) -> Path:
        if address not in self._files:
            name = urlsplit(address).path.lstrip("/")
            source = location_in(self._mirror, name) if self._mirror else address
            target = self._cache / "downloads" / "wmt" / name
            self._files[address] = fetch_gzip(source, target, published_md5)
        return self._files[address]


def _years_of(language: str, requested: Sequence[int]) -> list[int]:
    """Returns the `requested` years that the language's News Crawl has, or by default all."""
    available = _YEARS.get(language, _ALL_YEARS)
    years = [year for year in dict.fromkeys(requested or available) if year in available]
    if not years:
        choices = ", ".join(map(str, available))
        raise UserError(
            f"data.years has no year of the {language} News Crawl: add one of {choices}"
        )
    return years


def _segments(archive: tarfile.TarFile, name: str) -> list[str]:
    """Returns the normalised text of each <seg> element in the SGML file `name`."""
    file = archive.extractfile(name)
    text = file.read().decode(errors="replace") if file else ""
    return list(map(normalise, regex.findall(r"(?m)^<seg [^>]*>(.*)</seg>", text)))

"""WMT's News Crawl, and its dev and test sets: by default those of Ai & Fang."""

import itertools
import logging
import sys
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding, read_lines
from data_prep.common.normalization import normalise
from data_prep.common.options import DataOptions
from data_prep.corpora.download import fetch_gzip, md5, mirror_of

LANGUAGES = ("de", "fr", "ro", "ru")
_YEARS = {"ro": range(2015, 2016), "ru": range(2008, 2018)}
_ALL_YEARS = range(2007, 2018)
# By sacreBLEU's names, whose table says where each set lies.
_SETS = {
    "dev": {"de": "wmt13", "fr": "wmt13", "ro": "wmt16/dev", "ru": "wmt15"},
    "test": {"de": "wmt16", "fr": "wmt14/full", "ro": "wmt16", "ru": "wmt16"},
}
_NEWS_SETS = ("wmt13", "wmt14/full", "wmt15", "wmt16/dev", "wmt16", "wmt17", "wmt18")
_CRAWLED = Encoding(errors="replace")
log = logging.getLogger(__name__)


def news_crawl(language: str, year: int) -> str:
    """The address that XLM's scripts use, or for Russian that of the later collection."""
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


class Wmt:
    def __init__(self, languages: Sequence[str], options: DataOptions) -> None:
        self._other = next(language for language in languages if language != "en")
        self._mirror, self._cache = mirror_of(options.mirror), options.cache_folder
        self._cap, self._years = options.sentences, {}
        for language in languages:
            have = _YEARS.get(language, _ALL_YEARS)
            self._years[language] = [y for y in dict.fromkeys(options.years or have) if y in have]
            if not self._years[language]:
                years = ", ".join(map(str, have))
                raise UserError(f"data.years has no year of the {language} News Crawl: add {years}")
        self._files: dict[str, Path] = {}
        self._is_spread = bool(options.years)
        self._sets = {split: by_language[self._other] for split, by_language in _SETS.items()}
        for split, name in (("dev", options.dev_set), ("test", options.test_set)):
            if name and name not in (valid := self._datasets()):
                raise UserError(
                    f"{name} has no {self._other}-en: set data.{split}_set to one of "
                    f"{', '.join(valid)}"
                )
            self._sets[split] = name or self._sets[split]

    def identity(self) -> Any:
        """Hashes are recorded for good, so the same files always have the same text."""
        return ["wmt", self._mirror, self._years, self._cap, self._is_spread, self._sets]

    def monolingual(self, language: str) -> Iterator[str]:
        """Years that were named share the cap. Otherwise it is filled from the first year on."""
        years, left = self._years[language], self._cap or sys.maxsize
        for index, year in enumerate(years):
            if share := left // (len(years) - index if self._is_spread else 1):
                lines = read_lines(self._fetch(news_crawl(language, year)), _CRAWLED)
                for line in itertools.islice(filter(None, lines), share):
                    left -= 1
                    yield line

    def parallel(self, split: str) -> dict[str, list[str]]:
        dataset = self._datasets()[self._sets[split]]
        path, names = self._fetch_archive(dataset), dataset.langpairs[f"{self._other}-en"]
        try:
            with tarfile.open(path) as archive:
                first, second = (_segments(archive, name) for name in names)
        except (tarfile.TarError, KeyError, EOFError, zlib.error) as error:
            raise UserError(f"{path} is not WMT's archive with {names[0]}") from error
        if not first or len(first) != len(second):
            raise UserError(f"the {split} set in {path} has {len(first)} and {len(second)} lines")
        return {self._other: first, "en": second}

    def _datasets(self) -> dict[str, Any]:
        """sacreBLEU's entries for this pair's news sets that come as SGML in a tar file."""
        from sacrebleu.dataset import DATASETS  # Slow to import.

        pair = f"{self._other}-en"
        return {name: DATASETS[name] for name in _NEWS_SETS if pair in DATASETS[name].langpairs}

    def _fetch_archive(self, dataset: Any) -> Path:
        """A mirror may hold the same sets packed anew, so only WMT's own file must match."""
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
            source = f"{self._mirror}/{name}" if self._mirror else address
            target = self._cache / "downloads" / "wmt" / name
            self._files[address] = fetch_gzip(source, target, published_md5)
        return self._files[address]


def _segments(archive: tarfile.TarFile, name: str) -> list[str]:
    file = archive.extractfile(name)
    text = file.read().decode(errors="replace") if file else ""
    return list(map(normalise, regex.findall(r"(?m)^<seg [^>]*>(.*)</seg>", text)))

"""Multi30k: image descriptions (Elliott et al. 2016, 2017), for non-commercial research."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import read_lines
from data_prep.corpora.base import Corpus
from data_prep.corpora.download import checked_mirror, fetch, is_url

PAIRS = ("de-en", "fr-en")
_HOME = (
    "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a"
)
_SETS = {"dev": "task1/val", "test": "task1/test_2016_flickr"}
_DIGESTS = {
    "task1/test_2016_flickr.de": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "task1/test_2016_flickr.en": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "task1/test_2016_flickr.fr": "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
    "task1/train.de": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "task1/train.en": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "task1/train.fr": "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    "task1/val.de": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "task1/val.en": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "task1/val.fr": "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
    "task2/train.1.de": "0002241b52aba5160c08d644ea0d64a9bf46a2dfffcf619c9e3cdaa55b357004",
    "task2/train.1.en": "a0e057f07a9733199c0d755d77f6d583dc6f40a3180734b1130a216e2fdf3a3b",
    "task2/train.2.de": "ac7c29258b90aec0b64d677c5bfc831fc402e6296d0aa9cc7a3433ddbff85c37",
    "task2/train.2.en": "d79dd70a9eafb2d1fe40151621278c4ae69b3c148c5052a53d7c7a41bf3ba023",
    "task2/train.3.de": "ec5e6508813814aa31311b34e26e24f903dd7701f8d0668313259b7f975d7aa0",
    "task2/train.3.en": "86e16fdcc699bcb6bca0f87c3cf1051f7de5ee3674dd588cedc5200194282749",
    "task2/train.4.de": "bcee8ac6eb47d8a7dc8cff47d9a0fbd80b4363cfda22021bacd297f9604221a4",
    "task2/train.4.en": "3771b84e010ad6197806d2a1188cb07c12149e3e0d178dd5966dee5763733686",
    "task2/train.5.de": "dccb0ca6ff25e0b1f0d385f59fb809184e0db89622d88371725e3ec46d43bfc0",
    "task2/train.5.en": "73988689307fe836994eae59735dc840c15da9775455fa76e6ed22606a042a91",
}


def _letters_and_digits(line: str) -> str:
    """Returns the line in lower case, without its spaces and punctuation."""
    return regex.sub(r"\W", "", line.lower())


class Multi30k(Corpus):
    """English with German or French, from GitHub or from a `mirror` of multi30k/dataset."""

    def __init__(self, languages: Sequence[str], mirror: str | None, cache: Path) -> None:
        self._languages, self._cache = languages, cache
        self._mirror = checked_mirror(mirror) or _HOME
        if not is_url(self._mirror) and not Path(self._mirror, "data").is_dir():
            raise UserError(
                f"--mirror {self._mirror} has no data folder: give a copy of multi30k/dataset"
            )

    def identity(self) -> object:
        return ["multi30k", _DIGESTS]

    def monolingual(self, language: str) -> Iterator[str]:
        if language == "fr":
            yield from self._read("task1/train.fr")
            return
        # The descriptions of task 2 were written independently in English and German. The French
        # text translates some of the English ones, so those are left out when French is used.
        translated = self._read("task1/train.en") if "fr" in self._languages else ()
        excluded = {_letters_and_digits(line) for line in translated}
        for part in range(1, 6):
            lines = self._read(f"task2/train.{part}.{language}")
            yield from (line for line in lines if _letters_and_digits(line) not in excluded)

    def parallel(self, split: str) -> dict[str, list[str]]:
        name = _SETS[split]
        return {language: list(self._read(f"{name}.{language}")) for language in self._languages}

    def _read(self, name: str) -> Iterator[str]:
        path = f"data/{name.replace('/', '/raw/')}.gz"
        return read_lines(fetch(self._mirror, path, _DIGESTS[name], self._cache))

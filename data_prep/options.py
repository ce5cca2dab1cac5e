"""The `data`, `text` and `lexicon` sections of the config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

Positive = Annotated[int, Meta(ge=1, le=2**31)]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class DataOptions:
    corpus: str | None = None  # demo, unless `mono` is given
    mirror: str | None = None
    mono: tuple[str, ...] = ()  # LANGUAGE=FILE
    dev: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    vectors: tuple[str, ...] = ()  # LANGUAGE=FILE: a .vec file in place of our fastText vectors
    pretrained: str | None = None  # public weights: a .pth file, a folder or a Hugging Face name
    years: tuple[Annotated[int, Meta(ge=2007, le=2017)], ...] = ()  # wmt: of News Crawl; () is all
    sentences: Count = 10_000_000  # wmt: the most of each language; 0 takes all
    dev_set: str | None = None  # wmt: sacreBLEU's name for it, such as wmt15; or else Ai & Fang's
    test_set: str | None = None
    encoding: str = "utf-8"
    encoding_errors: Literal["strict", "replace"] = "strict"
    cache: str = "~/.cache/unmt_tf"

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache).expanduser()


@dataclass(frozen=True)
class TextOptions:
    tokenizer: Literal["plain", "moses"] = "plain"
    # Lower-case pieces for each language's known words, or one of the papers' vocabularies.
    vocabulary: Literal["pieces", "joint_bpe", "words", "unshared_words"] = "pieces"
    lower: bool = False  # The papers' vocabularies too are lower case, with frequent-casing after.
    categories: bool = False  # All numbers share one id, all URLs one, and all unknown words one.
    carry_names: bool = False  # A rare word with a capital is unknown, even if pieces spell it.
    pieces: Annotated[int, Meta(ge=1, le=250_000)] = 4000  # the most in a vocabulary
    min_count: Positive = 4  # rarer words are carried over, unless a joint vocabulary has them
    max_tokens: Annotated[int, Meta(ge=4, le=1000)] = 30  # longer sentences are cut at clause ends
    most_lines: Count = 0  # of each language for the translator, while vectors see all; 0 takes all


@dataclass(frozen=True)
class LexiconOptions:
    method: Literal["cooccurrence", "vecmap", "vecmap_identical"] = "cooccurrence"
    size: Annotated[int, Meta(ge=10, le=20_000)] = 3000  # stems or words that are matched
    stem: Count = 5  # letters; 0 matches whole words
    spelling: Share = 0.2  # weight of spelling similarity
    window: Annotated[int, Meta(ge=1, le=100)] = 10
    vector_epochs: Positive = 5  # of fastText; fewer on a corpus of millions of tokens
    temperature: Annotated[float, Meta(ge=0.01, le=10)] = 0.025  # of sampled translations
    unmatched: Annotated[float, Meta(gt=0, le=0.9)] = 0.1  # most words left out of them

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
    corpus: str | None = None  # demo, multi30k or wmt; demo unless `mono` is given
    mirror: str | None = None  # a folder or URL with a copy of Multi30k or WMT
    mono: tuple[str, ...] = ()  # LANGUAGE=FILE: your own monolingual text
    dev: tuple[str, ...] = ()  # LANGUAGE=FILE: parallel text to validate on
    test: tuple[str, ...] = ()  # LANGUAGE=FILE: parallel text for the final scores
    vectors: tuple[str, ...] = ()  # LANGUAGE=FILE: a .vec file in place of our fastText vectors
    pretrained: str | None = None  # public weights: a .pth file, a folder or a Hugging Face name
    # wmt: of News Crawl; all if empty
    years: tuple[Annotated[int, Meta(ge=2007, le=2017)], ...] = ()
    sentences: Count = 10_000_000  # wmt: the most of each language; 0 takes all
    dev_set: str | None = None  # wmt: sacreBLEU's name for it, such as wmt15; or else Ai & Fang's
    test_set: str | None = None  # wmt: the same for the test set
    encoding: str = "utf-8"  # of your files
    # `replace` reads on past bytes that do not fit
    encoding_errors: Literal["strict", "replace"] = "strict"
    cache: str = "~/.cache/unmt_tf"  # downloads, prepared data and pre-training

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache).expanduser()


@dataclass(frozen=True)
class TextOptions:
    tokenizer: Literal["plain", "moses"] = "plain"  # our rules for all languages, or those of Moses
    # lower-case pieces for each language's known words, or one of the papers' vocabularies
    vocabulary: Literal["pieces", "joint_bpe", "words", "unshared_words"] = "pieces"
    lower: bool = False  # the papers' vocabularies too are lower case, with frequent-casing after
    categories: bool = False  # all numbers share one id, all URLs one, and all unknown words one
    carry_names: bool = False  # a rare word with a capital is unknown, even if pieces spell it
    pieces: Annotated[int, Meta(ge=1, le=250_000)] = 4000  # the most in a vocabulary
    min_count: Positive = 4  # rarer words are carried over, unless a joint vocabulary has them
    max_tokens: Annotated[int, Meta(ge=4, le=1000)] = 30  # longer sentences are cut at clause ends
    most_lines: Count = 0  # of each language for the translator, while vectors see all; 0 takes all


@dataclass(frozen=True)
class LexiconOptions:
    # how the first lexicon is found
    method: Literal["cooccurrence", "vecmap", "vecmap_identical"] = "cooccurrence"
    size: Annotated[int, Meta(ge=10, le=20_000)] = 3000  # stems or words that are matched
    stem: Count = 5  # letters of a stem; 0 matches whole words
    spelling: Share = 0.2  # weight of spelling similarity
    window: Annotated[int, Meta(ge=1, le=100)] = 10  # words on each side that count as company
    refinements: Annotated[int, Meta(ge=0, le=20)] = 0  # rounds that sharpen the first lexicon
    # of each length up to four words, which are matched and translated whole; 0 has none
    phrases: Annotated[int, Meta(ge=0, le=20_000)] = 0
    vector_epochs: Positive = 5  # of fastText; fewer on a corpus of millions of tokens
    # of sampled word-by-word translations
    temperature: Annotated[float, Meta(ge=0.01, le=10)] = 0.025
    # how many of the other language's unmatched words those gain, at random places; 1 is all
    insertions: Annotated[float, Meta(ge=0, le=10)] = 0.0
    unmatched: Annotated[float, Meta(gt=0, le=0.9)] = 0.1  # the most words that those leave out

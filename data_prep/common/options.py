"""The `data`, `text`, `lexicon` and `teacher` sections of the config."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

Positive = Annotated[int, Meta(ge=1, le=2**31)]
Count = Annotated[int, Meta(ge=0, le=2**31)]
Share = Annotated[float, Meta(ge=0, le=1)]
DEFAULT_CACHE = "~/.cache/unmt_tf"


def key(default: Any, description: str) -> Any:
    """A config key. The manual's page of keys is made from these descriptions."""
    return dataclasses.field(default=default, metadata={"description": description})


class LanguageFile:
    """A file of one language. Flags, recipes and run records write it as `LANGUAGE=FILE`."""

    def __init__(self, language: str, path: str | os.PathLike[str]) -> None:
        self.language = language
        self.path = os.fspath(path)

    @classmethod
    def parse(cls, text: str) -> "LanguageFile":
        language, _, path = text.partition("=")
        return cls(language, path)

    def __str__(self) -> str:
        return f"{self.language}={self.path}" if self.path else self.language

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LanguageFile) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


LanguageFiles = tuple[LanguageFile, ...]


@dataclass(frozen=True)
class DataOptions:
    corpus: str | None = key(
        None,
        "demo, novels, multi30k or wmt; demo unless `mono` is given. Only --corpus also sets the "
        "size",
    )
    mirror: str | None = key(None, "a folder or URL with a copy of the novels, Multi30k or WMT")
    mono: LanguageFiles = key(
        (), "LANGUAGE=FILE: your own monolingual text; also a folder or a glob"
    )
    mono_format: tuple[str, ...] = key(
        (),
        "[LANGUAGE=]FORMAT: lines, wrapped, jsonl, jsonl:FIELD or tsv:COLUMN; by default it "
        "follows each file's name",
    )
    clean: bool = key(
        True, "your own text loses duplicates, lines in the other language and lines that both have"
    )
    dev: LanguageFiles = key((), "LANGUAGE=FILE: parallel text to validate on")
    test: LanguageFiles = key((), "LANGUAGE=FILE: parallel text for the final scores")
    dictionary: str | None = key(
        None, "a file of words and their translations, in the order of `pair`; see --dictionary"
    )
    parallel: LanguageFiles = key((), "LANGUAGE=FILE: parallel text to train on")
    encoder: str | None = key(
        None, "a multilingual BERT or XLM-R for the lexicon: a folder or a Hugging Face name"
    )
    vectors: LanguageFiles = key((), "LANGUAGE=FILE: a .vec file in place of our fastText vectors")
    pretrained: str | None = key(
        None, "public weights: a .pth file, a folder or a Hugging Face name"
    )
    years: tuple[Annotated[int, Meta(ge=2007, le=2017)], ...] = key(
        (), "wmt: the years of News Crawl; all if empty"
    )
    sentences: Count = key(10_000_000, "wmt: the most sentences of each language; 0 takes all")
    dev_set: str | None = key(
        None, "wmt: sacreBLEU's name for the dev set, such as wmt15; or else Ai & Fang's"
    )
    test_set: str | None = key(None, "wmt: the same for the test set")
    encoding: str = key("utf-8", "of your files")
    encoding_errors: Literal["strict", "replace"] = key(
        "strict", "`replace` reads on past bytes that are not in that encoding"
    )
    cache: str = key(
        DEFAULT_CACHE,
        "the folder of downloads, prepared data and pre-training; the default follows "
        "XDG_CACHE_HOME",
    )

    @property
    def cache_folder(self) -> Path:
        caches = Path(os.environ.get("XDG_CACHE_HOME", ""))
        if self.cache == DEFAULT_CACHE and caches.is_absolute():  # XDG ignores a relative path.
            return caches / "unmt_tf"
        return Path(os.path.expanduser(self.cache))


@dataclass(frozen=True)
class TextOptions:
    tokenizer: Literal["plain", "prose", "moses"] = key(
        "plain",
        "our rules for all languages; those with learned clitics, and with quotation marks kept "
        "from the model; or the rules of Moses",
    )
    vocabulary: Literal["pieces", "joint_bpe", "words", "unshared_words"] = key(
        "pieces",
        "lower-case SentencePiece subwords for each language's known words, or one of the "
        "papers' vocabularies",
    )
    lower: bool = key(False, "the papers' vocabularies too are lower case, and output is recased")
    categories: bool = key(
        False, "all numbers share one placeholder, all URLs one, and all unknown words one"
    )
    copy_names: bool = key(
        False, "a rare word with a capital is copied through, even if subwords could encode it"
    )
    vocabulary_size: Annotated[int, Meta(ge=1, le=250_000)] = key(
        4000, "the most subwords or words in a vocabulary"
    )
    min_count: Positive = key(
        4, "rarer words are copied through, unless a joint vocabulary can encode them"
    )
    max_tokens: Annotated[int, Meta(ge=4, le=1000)] = key(
        30, "longer sentences are cut at clause ends"
    )
    max_lines: Count = key(
        0, "of each language for the translator, while word vectors see all; 0 takes all"
    )


@dataclass(frozen=True)
class LexiconOptions:
    method: Literal["cooccurrence", "vecmap", "vecmap_identical", "teacher"] = key(
        "cooccurrence",
        "how the initial lexicon is induced; `teacher` reads the section of that name instead of "
        "this one",
    )
    size: Annotated[int, Meta(ge=10, le=20_000)] = key(3000, "stems or words that are matched")
    stem: Count = key(5, "letters of a stem; 0 matches whole words")
    spelling: Share = key(0.2, "weight of spelling similarity")
    window: Annotated[int, Meta(ge=1, le=100)] = key(10, "context words on each side")
    refinements: Annotated[int, Meta(ge=0, le=20)] = key(
        0, "rounds that refine the lexicon by the PMI of each word's contexts"
    )
    phrases: Annotated[int, Meta(ge=0, le=20_000)] = key(
        0, "phrases of each length up to four words that are matched and translated whole"
    )
    vector_epochs: Positive = key(5, "of fastText; fewer on a corpus of millions of tokens")
    temperature: Annotated[float, Meta(ge=0.01, le=10)] = key(
        0.025, "of the transport plan from which word-by-word translations are sampled"
    )
    insertions: Annotated[float, Meta(ge=0, le=10)] = key(
        0.0,
        "how often sampled translations gain a word that has no counterpart, such as an article; "
        "1 is that word's rate in real text",
    )
    unmatched: Annotated[float, Meta(gt=0, le=0.9)] = key(
        0.1, "the largest share of a text's words that may have no counterpart"
    )


@dataclass(frozen=True)
class TeacherOptions:
    rounds: Annotated[int, Meta(ge=0, le=50)] = key(
        4, "of mining and back-translation by the phrase-based teacher"
    )
    sentences: Positive = key(200_000, "of each language, which it translates for the model")

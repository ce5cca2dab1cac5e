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
LexiconMethod = Literal[
    "cooccurrence", "vecmap", "vecmap_identical", "teacher", "spelling", "alignment"
]
DEFAULT_CACHE = "~/.cache/unmt_tf"


def key(default: Any, description: str) -> Any:
    """Declares a config key. The manual's page of keys is made from these descriptions."""
    return dataclasses.field(default=default, metadata={"description": description})


class LanguageFile:
    """A file of one language. Flags, recipes and run records write it as `LANGUAGE=FILE`.

    A file that holds both languages is written as `FILE`, and its `language` is empty.
    """

    def __init__(self, language: str, path: str | os.PathLike[str]) -> None:
        self.language = language
        self.path = os.fspath(path)

    @classmethod
    def parse(cls, text: str) -> "LanguageFile":
        """Returns the file that `LANGUAGE=FILE` or `FILE` names."""
        language, equals, path = text.partition("=")
        return cls(language, path) if equals and "/" not in language else cls("", text)

    def __str__(self) -> str:
        return f"{self.language}={self.path}" if self.language else self.path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LanguageFile) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


LanguageFiles = tuple[LanguageFile, ...]


@dataclass(frozen=True)
class DataOptions:
    """Which text is used, and where prepared data is kept."""

    corpus: str | None = key(
        None,
        "The built-in corpus: demo, sorbian, novels, multi30k or wmt. It is demo unless `mono` "
        "is given.",
    )
    mirror: str | None = key(None, "A folder or URL that holds a copy of the built-in corpus.")
    mono: LanguageFiles = key(
        (), "Your own monolingual text, as LANGUAGE=FILE. FILE may be a folder or a glob."
    )
    mono_format: tuple[str, ...] = key(
        (),
        "The format of that text, as [LANGUAGE=]FORMAT: lines, wrapped, jsonl, jsonl:FIELD or "
        "tsv:COLUMN. By default it follows each file's name.",
    )
    clean: bool = key(
        True,
        "Whether your own text loses its duplicates, lines in the other language, and lines that "
        "both texts have.",
    )
    dev: LanguageFiles = key((), "Parallel text to validate on, as LANGUAGE=FILE.")
    test: LanguageFiles = key((), "Parallel text for the final scores, as LANGUAGE=FILE.")
    dictionary: str | None = key(
        None,
        "A UTF-8 file of words and their translations. Without a header, its columns follow "
        "`pair`.",
    )
    parallel: LanguageFiles = key(
        (),
        "Parallel text to train on: TMX, XLIFF, CSV or TSV files, or two aligned files as "
        "LANGUAGE=FILE.",
    )
    via: str | None = key(
        None,
        "The label of a close relative of one language, which takes its place in `parallel`.",
    )
    encoder: str | None = key(
        None,
        "A multilingual BERT or XLM-R that helps to induce the lexicon: a folder or a Hugging "
        "Face name.",
    )
    vectors: LanguageFiles = key(
        (), "Word vectors to use instead of training fastText, as LANGUAGE=FILE in the .vec format."
    )
    pretrained: str | None = key(
        None, "Public weights to start from: a .pth file, a folder or a Hugging Face name."
    )
    years: tuple[Annotated[int, Meta(ge=2007, le=2017)], ...] = key(
        (), "For wmt, the years of News Crawl to use. An empty list takes all of them."
    )
    sentences: Count = key(
        10_000_000, "For wmt, the most sentences to use of each language. 0 takes all of them."
    )
    dev_set: str | None = key(
        None,
        "For wmt, sacreBLEU's name of the dev set, such as wmt15. By default it is Ai & Fang's.",
    )
    test_set: str | None = key(
        None, "For wmt, sacreBLEU's name of the test set. By default it is Ai & Fang's."
    )
    encoding: str = key("utf-8", "The encoding of your text files, but not of the dictionary.")
    encoding_errors: Literal["strict", "replace"] = key(
        "strict",
        "With `replace`, bytes that are not valid in that encoding are replaced instead of "
        "refused.",
    )
    cache: str = key(
        DEFAULT_CACHE,
        "The folder for downloads, prepared data and pre-training. The default follows "
        "XDG_CACHE_HOME.",
    )

    @property
    def cache_folder(self) -> Path:
        """The folder that `cache` names, with `~` and XDG_CACHE_HOME applied."""
        caches = Path(os.environ.get("XDG_CACHE_HOME", ""))
        if self.cache == DEFAULT_CACHE and caches.is_absolute():  # XDG ignores a relative path.
            return caches / "unmt_tf"
        return Path(os.path.expanduser(self.cache))


@dataclass(frozen=True)
class TextOptions:
    """How text is tokenized and turned into ids."""

    tokenizer: Literal["plain", "prose", "moses"] = key(
        "plain",
        "`plain` has the same rules for all languages. `prose` also learns clitics and suffixes, "
        "and keeps quotation marks from the model. `moses` has the rules of Moses.",
    )
    vocabulary: Literal["pieces", "joint_bpe", "words", "unshared_words"] = key(
        "pieces",
        "`pieces` gives each language lower-case SentencePiece subwords for its frequent words. "
        "The others are the papers' vocabularies.",
    )
    lower: bool = key(
        False,
        "Whether the papers' vocabularies are lower case too. The output's case is then restored.",
    )
    categories: bool = key(
        False,
        "Whether all numbers share one placeholder, all URLs another, and all unknown words a "
        "third.",
    )
    copy_names: bool = key(
        False,
        "Whether a rare capitalised word is copied through, even if subwords could encode it.",
    )
    vocabulary_size: Annotated[int, Meta(ge=1, le=250_000)] = key(
        4000, "The largest number of subwords or words in a vocabulary."
    )
    min_share: Annotated[float, Meta(ge=0, le=0.5)] = key(
        0.0,
        "A language may use a subword of a joint vocabulary only if it has this share of the "
        "subword's frequency in both. This keeps a model from copying between close languages.",
    )
    min_count: Positive = key(
        4,
        "Words that occur less often are copied through, unless a joint vocabulary can encode "
        "them.",
    )
    max_tokens: Annotated[int, Meta(ge=4, le=1000)] = key(
        30, "Sentences with more tokens are cut at the ends of clauses."
    )
    max_lines: Count = key(
        0,
        "The most lines of each language that the model trains on. Word vectors still see all of "
        "them. 0 sets no limit.",
    )
    check_meaning: bool = key(
        False,
        "Whether the model learns each language's negations, answers, number words and names, and "
        "checks its translations for them.",
    )
    cldr_numbers: bool = key(
        True, "Whether that check takes the values of number words from Unicode CLDR."
    )


@dataclass(frozen=True)
class LexiconOptions:
    """How the initial lexicon is induced from the two texts."""

    method: LexiconMethod = key(
        "cooccurrence",
        "How the initial lexicon is induced. With `teacher`, the `teacher` section applies "
        "instead of this one. With `spelling`, which is for close languages, the model edits the "
        "lexicon's draft, and no other key of this section applies. With `alignment`, it comes "
        "from the parallel text, and only `size` applies.",
    )
    size: Annotated[int, Meta(ge=10, le=20_000)] = key(
        3000,
        "The number of stems or words of each language that are matched. With `alignment`, the "
        "model reads this many words as they are, and the lexicon's translation of all others.",
    )
    stem: Count = key(5, "The number of letters in a stem. 0 matches complete words.")
    spelling: Share = key(0.2, "The weight of similar spelling, against similar contexts.")
    window: Annotated[int, Meta(ge=1, le=100)] = key(
        10, "The number of words on each side that count as a word's context."
    )
    refinements: Annotated[int, Meta(ge=0, le=20)] = key(
        0,
        "The number of rounds that refine the lexicon by comparing the PMI of words with their "
        "contexts.",
    )
    phrases: Annotated[int, Meta(ge=0, le=20_000)] = key(
        0, "The number of phrases of each length, up to four words, that are translated as units."
    )
    vector_epochs: Positive = key(
        5, "The number of passes that fastText makes. It makes fewer over millions of tokens."
    )
    temperature: Annotated[float, Meta(ge=0.01, le=10)] = key(
        0.025,
        "The temperature at which word-by-word translations are sampled. Higher values vary them "
        "more.",
    )
    insertions: Annotated[float, Meta(ge=0, le=10)] = key(
        0.0,
        "How often a sampled translation gains a word that has no counterpart, such as an "
        "article. At 1, the word is as frequent as in real text.",
    )
    unmatched: Annotated[float, Meta(gt=0, le=0.9)] = key(
        0.1,
        "The largest share of a text's words that may have no counterpart in the other language.",
    )


@dataclass(frozen=True)
class TeacherOptions:
    """How long the phrase-based teacher learns, and how much it translates."""

    rounds: Annotated[int, Meta(ge=0, le=50)] = key(
        4,
        "The number of rounds of mining and back-translation that train the phrase-based teacher.",
    )
    sentences: Positive = key(
        200_000,
        "The number of sentences of each language that the teacher translates for the model.",
    )

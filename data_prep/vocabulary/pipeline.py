"""Everything between raw text and a model's ids, for both languages of a pair."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.segments import ends_sentence, equal_parts
from data_prep.tokenization.tokenizers import TOKENIZERS, Tokenizer
from data_prep.tokenization.tokens import detokenize
from data_prep.vocabulary.codec import Codec, Encoded, MonolingualCodec, Verbatim
from data_prep.vocabulary.joint_codec import JointCodec, is_joint
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.placeholders import fill_placeholders
from data_prep.vocabulary.word_codec import WordCodec

FORMAT = 1
_SETTINGS = "pipeline.json"


def saved_languages(folder: Path) -> list[str]:
    return read_json(folder / _SETTINGS, FORMAT)["languages"]


def load_codecs(folder: Path, languages: Sequence[str]) -> list[Codec]:
    if WordCodec.is_saved(folder, languages[0]):
        return [WordCodec.load(folder, language) for language in languages]
    load = JointCodec.load if is_joint(folder) else MonolingualCodec.load
    return [load(folder, language) for language in languages]


def load_tokenizers(folder: Path, name: str, languages: Sequence[str]) -> list[Tokenizer]:
    return [TOKENIZERS[name].load(folder, language) for language in languages]


def _has_letter(token: str) -> bool:
    return any(map(str.isalpha, token))


def starts_in_lower_case(texts: Iterable[str]) -> bool:
    characters = itertools.chain.from_iterable(texts)
    return next(filter(str.isalpha, characters), "").islower()


@dataclass(frozen=True)
class TextPipeline:
    """A language is given by its index in `languages`."""

    languages: Sequence[str]
    codecs: Sequence[Codec]
    lexicons: Sequence[Lexicon]  # by source language
    max_tokens: int  # of a segment
    expansion: Sequence[int]  # by target language: about how many ids a source id becomes
    tokenizers: Sequence[Tokenizer]

    @property
    def tokenizer(self) -> str:
        """Its name."""
        return self.tokenizers[0].name

    @property
    def vocabulary_size(self) -> int:
        """Of both languages together, with the shared symbols."""
        return self.codecs[-1].ids.stop

    @property
    def has_lexicon(self) -> bool:
        return any(lexicon.words for lexicon in self.lexicons)

    @functools.cached_property
    def apostrophes(self) -> list[str | None]:
        """By language: the one in its commonest word that has any."""
        return [
            next(
                (
                    mark
                    for word in codec.words
                    for mark in "'’"
                    if mark in word and _has_letter(word)
                ),
                None,
            )
            for codec in self.codecs
        ]

    def direction_into(self, to: str) -> Direction:
        if to not in self.languages:
            raise UserError(f"the model translates to {' or '.join(self.languages)}, not to {to!r}")
        return Direction.into(self.languages.index(to))

    def split(self, line: str, language: int) -> list[list[str]]:
        """The tokens of each segment of a raw line. A segment is translated on its own."""
        return self.segments(self.tokenizers[language].tokenize(normalise(line)), language)

    def segments(self, tokens: list[str], language: int) -> list[list[str]]:
        segments = self.tokenizers[language].segments(tokens, self.max_tokens)
        return [part for segment in segments for part in equal_parts(segment, self.max_tokens)]

    def look_up(self, token: str, direction: Direction) -> str:
        """The lexicon's translation, in the case that the model would write."""
        word = self.lexicons[direction.source].translate(token)
        codec = self.codecs[direction.target]
        return codec.casing.forms.get(word, word) if codec.keeps_case else word

    def word_boundaries(self) -> NDArray[np.bool_]:
        """[ids, 2]: whether each id begins a word, and whether it ends one."""
        boundaries = np.ones((self.vocabulary_size, 2), bool)
        for codec in self.codecs:
            sides = [(subword[0] == " ", subword[-1] == " ") for subword in codec.subwords]
            boundaries[codec.first_id : codec.first_id + len(sides)] = sides
        return boundaries

    def needs_model(self, source: Sequence[str], direction: Direction) -> bool:
        """Given no word that it knows, a model would make some up."""
        can_read = self.codecs[direction.source].can_read
        return any(_has_letter(token) and can_read(token) for token in source)

    def without_model(self, source: Sequence[str], direction: Direction) -> list[str]:
        return [self.look_up(token, direction) if _has_letter(token) else token for token in source]

    def copies(self, source: Encoded, direction: Direction) -> list[str]:
        """What the output gets for each of the source's placeholders."""
        return [
            str(token) if isinstance(token, Verbatim) else self.look_up(token, direction)
            for token in source.copied
        ]

    def restore(
        self, output_ids: Sequence[int], source: Encoded, direction: Direction
    ) -> list[str]:
        """The tokens of a model's output, with the source's copied tokens in their places."""
        output = self.codecs[direction.target].decode(output_ids)
        return fill_placeholders(output, source.ids, self.copies(source, direction))

    def completed(self, output: list[str], source: list[str], direction: Direction) -> list[str]:
        """A segment's translation, which is never empty and never lacks the source's stop."""
        if not detokenize(output):  # Leaving text untranslated beats losing it.
            output = source
        # Corpora often lack final stops, and a model copies that habit.
        if ends_sentence(source[-1]) and output[-1][-1].isalnum():
            return [*output, self.look_up(source[-1], direction)]
        return output

    def cased(self, tokens: list[str], language: int, capital_first: bool) -> list[str]:
        codec = self.codecs[language]
        casing = Casing({}, codec.casing.openers) if codec.keeps_case else codec.casing
        return casing.restore(tokens, capital_first)

    def join(
        self, outputs: Sequence[list[str]], sources: Sequence[list[str]], direction: Direction
    ) -> str:
        """One cased, detokenized line from the translations of a line's segments."""
        tokens: list[str] = []
        for output, source in zip(outputs, sources, strict=True):
            tokens += self.completed(output, source, direction)
        capital_first = not starts_in_lower_case(itertools.chain(*sources))
        cased = self.cased(tokens, direction.target, capital_first)
        return self.tokenizers[direction.target].detokenize(cased)

    def word_by_word(self, line: str, direction: Direction) -> str:
        """The translation that the lexicon alone gives: the baseline that a model must beat."""
        sources = self.split(line, direction.source)
        outputs = [[self.look_up(token, direction) for token in source] for source in sources]
        return self.join(outputs, sources, direction)

    def save(self, folder: Path) -> None:
        content = {
            "format": FORMAT,
            "languages": list(self.languages),
            "max_tokens": self.max_tokens,
            "expansion": list(self.expansion),
            "tokenizer": self.tokenizer,
        }
        write_json(folder / _SETTINGS, content)
        for index, language in enumerate(self.languages):
            self.codecs[index].save(folder, language)
            self.lexicons[index].save(folder, language)
            self.tokenizers[index].save(folder)

    def files(self, folder: Path) -> list[Path]:
        """Those that `save` writes."""
        by_language = [path for label in self.languages for path in folder.glob(f"*.{label}.*")]
        return [folder / _SETTINGS, *sorted(by_language), *sorted(folder.glob("vocabulary.*"))]

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        content = read_json(folder / _SETTINGS, FORMAT)
        languages = content["languages"]
        return cls(
            languages,
            load_codecs(folder, languages),
            [Lexicon.load(folder, language) for language in languages],
            content["max_tokens"],
            content["expansion"],
            load_tokenizers(folder, content.get("tokenizer", "plain"), languages),
        )

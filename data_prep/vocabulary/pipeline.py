"""The `TextPipeline`: every step between raw text and a model's ids, for both languages."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing, capitalised
from data_prep.tokenization.segments import ends_sentence, equal_parts
from data_prep.tokenization.tokenizers import Tokenizer
from data_prep.tokenization.tokens import detokenize
from data_prep.vocabulary.codec import Codec, Encoded, Verbatim
from data_prep.vocabulary.edits import FreeEdits, LexiconEdits
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.mixed_source import MixedSource
from data_prep.vocabulary.orthography import Orthography
from data_prep.vocabulary.pipeline_files import FORMAT, SETTINGS, load_codecs, load_tokenizers
from data_prep.vocabulary.placeholders import Copy, fill_placeholders
from data_prep.vocabulary.respeller import has_letter
from data_prep.vocabulary.stored_words import describe_stored_words, without_unneeded_words
from data_prep.vocabulary.symbols import is_placeholder


@dataclass(frozen=True)
class TextPipeline:
    """Turns lines into segments of tokens for a model, and the model's ids back into lines.

    Methods take a language as its index in `languages`.

    Attributes:
        languages: The two labels, in sorted order.
        codecs: Each language's mapping between tokens and ids.
        lexicons: For each source language, its word-for-word translations.
        max_tokens: The length of the longest segment.
        expansion: For each target language, about how many ids one source id becomes.
        tokenizers: Each language's tokenizer.
        edits_drafts: Whether the model reads the lexicon's translation of a segment
            and corrects it, as it does between close languages. Otherwise it reads the segment.
        edits_freely: Whether such a model has learned from parallel text, and so may make edits
            that the lexicons do not suggest.
        meaning: Each language's words by which translations are checked, or nothing if they are
            not checked.
        own_words: Unless it is 0, the model reads this many of the commonest words as they are, and
            the lexicon's translation of all others.
    """

    languages: Sequence[str]
    codecs: Sequence[Codec]
    lexicons: Sequence[Lexicon]
    max_tokens: int
    expansion: Sequence[int]
    tokenizers: Sequence[Tokenizer]
    edits_drafts: bool = False
    edits_freely: bool = False
    meaning: Sequence[MeaningWords] = ()
    own_words: int = 0

    @property
    def tokenizer(self) -> str:
        """Returns the name of the tokenizer, which is the same for both languages."""
        return self.tokenizers[0].name

    @property
    def vocabulary_size(self) -> int:
        """Returns the number of ids of both languages together, including the special ids."""
        return self.codecs[-1].ids.stop

    @property
    def has_lexicon(self) -> bool:
        """Returns whether the recipe induced a lexicon."""
        return any(lexicon.words for lexicon in self.lexicons)

    @property
    def has_reliable_lexicon(self) -> bool:
        """Returns whether the lexicon comes from spelling or parallel text. The model reads it."""
        return self.edits_drafts or self.own_words > 0

    @functools.cached_property
    def apostrophes(self) -> list[str | None]:
        """Returns the apostrophe that each language's training text uses, or None for neither."""
        return [_usual_apostrophe(codec.words) for codec in self.codecs]

    @functools.cached_property
    def orthographies(self) -> list[Orthography]:
        """Returns how each language writes its capitals, abbreviations and punctuation."""
        return list(map(Orthography, self.codecs, self.tokenizers))

    @functools.cached_property
    def _edit_checkers(self) -> Sequence[FreeEdits | LexiconEdits]:
        """Returns what judges the model's edits, for each target language."""
        linked = [LexiconEdits(self.lexicons[1 - side], self.lexicons[side]) for side in (0, 1)]
        return list(map(FreeEdits, self.codecs, linked)) if self.edits_freely else linked

    @functools.cached_property
    def _mixed_sources(self) -> list[MixedSource]:
        """Returns what encodes each source language, if the model has `own_words`."""
        return [
            MixedSource(
                self.codecs[source],
                self.codecs[target],
                self.lexicons[source],
                self.own_words,
                [self.meaning[source], self.meaning[target]] if self.meaning else (),
            )
            for source, target in BOTH_DIRECTIONS
        ]

    def direction_into(self, to: str) -> Direction:
        """Returns the direction whose target has the label `to`, or refuses an unknown label."""
        if to not in self.languages:
            raise UserError(f"the model translates to {' or '.join(self.languages)}, not to {to!r}")
        return Direction.into(self.languages.index(to))

    def split(self, line: str, language: int) -> list[list[str]]:
        """Returns the tokens of each segment of a raw line. Each is translated on its own."""
        return self.segments(self.tokenizers[language].tokenize(normalise(line)), language)

    def segments(self, tokens: list[str], language: int) -> list[list[str]]:
        """Cuts a line's tokens into segments of at most `max_tokens` tokens."""
        segments = self.tokenizers[language].segments(tokens, self.max_tokens)
        return [part for segment in segments for part in equal_parts(segment, self.max_tokens)]

    def look_up(self, token: str, direction: Direction) -> str:
        """Returns the lexicon's translation of a token, in the case that the model would write."""
        return self._cased_as(token, self.lexicons[direction.source].translate(token), direction)

    def _cased_as(self, token: str, word: str, direction: Direction) -> str:
        """Returns `word`, the translation of `token`, in the case that the model would write."""
        codec = self.codecs[direction.target]
        if (
            self.edits_drafts
            and token[:1].isupper()
            and word.islower()
            and not codec.can_read(word)
        ):
            # A respelled name keeps its capitals, and so is copied through as the name would be.
            return word.upper() if token.isupper() and len(token) > 1 else capitalised(word)
        return codec.casing.forms.get(word, word) if codec.keeps_case else word

    def draft(
        self, tokens: Sequence[str], direction: Direction, in_context: bool = True
    ) -> list[str]:
        """Returns the lexicon's translation of a segment. One token may become two, and two one.

        Between close languages and `in_context`, a word's neighbours help to translate it.
        """
        names = self._used_as_names(tokens, direction.source) if self.edits_drafts else set()
        choices = self.lexicons[direction.source].translate_segment(tokens, in_context, names)
        cased = (self._cased_as(tokens[position], word, direction) for position, word in choices)
        return [word for words in cased for word in words.split(" ")]

    def _used_as_names(self, tokens: Sequence[str], language: int) -> set[int]:
        """Returns the positions of ordinary words that have a capital and stand beside a name.

        A capital alone says too little, since it may mark a title or the start of a quotation.
        """
        is_usually_lower = self.orthographies[language].is_usually_lower
        with_capital = {position for position, token in enumerate(tokens) if token.istitle()}
        ordinary = {position for position in with_capital if is_usually_lower(tokens[position])}
        names = with_capital - ordinary
        return {
            position
            for position in ordinary
            if position
            and has_letter(tokens[position - 1])
            and {position - 1, position + 1} & names
        }

    def encode(
        self,
        tokens: Sequence[str],
        direction: Direction,
        first_placeholder: int = 0,
        protected: Mapping[str, str] | None = None,
    ) -> Encoded:
        """Returns the ids that the model reads to translate a segment. See `Codec.encode`."""
        if self.own_words:
            mixed = self._mixed_sources[direction.source]
            return mixed.encode(tokens, first_placeholder, protected or {})
        if not self.edits_drafts:
            return self.codecs[direction.source].encode(tokens, first_placeholder, protected)
        draft = self.draft(tokens, direction)
        ids, copied = self.codecs[direction.target].encode(draft, first_placeholder, protected)
        return Encoded(ids, [Verbatim(token) for token in copied])

    def input_ids(self, ids: Iterable[int], direction: Direction) -> list[int]:
        """Returns the ids that the model reads to translate a sentence that is already in ids."""
        if not self.has_reliable_lexicon:
            return list(ids)
        input_ids: list[int] = []
        tokens = self.codecs[direction.source].decode(ids)
        for kind, run in itertools.groupby(tokens, type):
            if kind is int:
                input_ids += map(int, run)
            else:
                input_ids += self.encode(list(map(str, run)), direction).ids
        return input_ids

    def word_boundaries(self) -> NDArray[np.bool_]:
        """Returns a [vocabulary_size, 2] array: whether each id begins a word, and ends one."""
        boundaries = np.ones((self.vocabulary_size, 2), bool)
        for codec in self.codecs:
            sides = [(subword[0] == " ", subword[-1] == " ") for subword in codec.subwords]
            boundaries[codec.first_id : codec.first_id + len(sides)] = sides
        return boundaries

    def needs_model(self, source: Sequence[str], direction: Direction) -> bool:
        """Returns whether the segment has a known word. Without one, a model would invent text."""
        can_read = self.codecs[direction.source].can_read
        return any(has_letter(token) and can_read(token) for token in source)

    def without_model(self, source: Sequence[str], direction: Direction) -> list[str]:
        """Returns the segment with each word translated by the lexicon alone."""
        return [self.look_up(token, direction) if has_letter(token) else token for token in source]

    def copies(self, source: Encoded, direction: Direction) -> list[str]:
        """Returns the `Copy` to write in the translation for each of the source's placeholders."""
        if not source.copied:
            return []
        positions = [i for i, token_id in enumerate(source.ids) if is_placeholder(token_id)]
        return [
            Copy.at(
                i, token, token if isinstance(token, Verbatim) else self.look_up(token, direction)
            )
            for i, token in zip(positions, source.copied, strict=True)
        ]

    def restore(
        self, output_ids: Sequence[int], source: Encoded, direction: Direction
    ) -> list[str]:
        """Returns the tokens of a model's output, with the copied tokens in their places."""
        codec = self.codecs[direction.target]
        output = codec.decode(output_ids)
        if self.edits_drafts:
            output = self._edit_checkers[direction.target].checked(output, codec.decode(source.ids))
        return fill_placeholders(output, source.ids, self.copies(source, direction))

    def completed(self, output: list[str], source: list[str], direction: Direction) -> list[str]:
        """Returns a segment's output, made sure to have text and the source's final punctuation."""
        if not detokenize(output):  # Untranslated text is better than lost text.
            output = source
        # Training lines often lack a final full stop, and a model learns to leave it out.
        if ends_sentence(source[-1]) and output[-1][-1].isalnum():
            return [*output, self.look_up(source[-1], direction)]
        return output

    def cased(self, tokens: list[str], language: int, capital_first: bool) -> list[str]:
        """Restores the capitals of output tokens, and of the first word if `capital_first`."""
        codec = self.codecs[language]
        casing = Casing({}, codec.casing.openers) if codec.keeps_case else codec.casing
        return casing.restore(tokens, capital_first)

    def join(
        self, outputs: Sequence[list[str]], sources: Sequence[list[str]], direction: Direction
    ) -> str:
        """Returns one cased, detokenized line from the translations of a line's segments."""
        tokens: list[str] = []
        for output, source in zip(outputs, sources, strict=True):
            tokens += self.completed(output, source, direction)
        capital_first = not starts_in_lower_case(itertools.chain(*sources))
        cased = self.cased(tokens, direction.target, capital_first)
        return self.tokenizers[direction.target].detokenize(cased)

    def word_by_word(self, line: str, direction: Direction) -> str:
        """Translates a raw line by the lexicon, with no choice by context. This is the baseline."""
        sources = self.split(line, direction.source)
        outputs = [self.draft(source, direction, in_context=False) for source in sources]
        return self.join(outputs, sources, direction)

    def for_export(self) -> "TextPipeline":
        """Returns a pipeline without the rare names and words that are only ever copied through.

        The model reads the same ids, and the output has the same words. Only a capital can differ:
        a dropped word that is copied from a source in lower case stays in lower case, like any
        word that training never saw.
        """
        codecs, lexicons = without_unneeded_words(self.codecs, self.lexicons)
        return dataclasses.replace(self, codecs=codecs, lexicons=lexicons)

    def stored_words_summary(self) -> list[str]:
        """Returns sentences that say which words of the training text this pipeline holds."""
        parts = self.codecs, self.lexicons, self.tokenizers, self.meaning
        return describe_stored_words(self.languages, *parts)

    def save(self, folder: Path) -> None:
        """Writes the settings, and each language's codec, lexicon and tokenizer."""
        content = {
            "format": FORMAT,
            "languages": list(self.languages),
            "max_tokens": self.max_tokens,
            "expansion": list(self.expansion),
            "tokenizer": self.tokenizer,
        }
        if self.edits_drafts:
            content |= {"edits_drafts": True, "edits_freely": self.edits_freely}
        if self.own_words:
            content["own_words"] = self.own_words
        if self.meaning:
            content["checks_meaning"] = True
        write_json(folder / SETTINGS, content)
        for words, language in zip(self.meaning, self.languages, strict=False):
            words.save(folder, language)
        for index, language in enumerate(self.languages):
            self.codecs[index].save(folder, language)
            self.lexicons[index].save(folder, language)
            self.tokenizers[index].save(folder)

    def files(self, folder: Path) -> list[Path]:
        """Returns the paths of the files that `save` wrote into the folder."""
        by_language = [path for label in self.languages for path in folder.glob(f"*.{label}.*")]
        return [folder / SETTINGS, *sorted(by_language), *sorted(folder.glob("vocabulary.*"))]

    @classmethod
    def load(cls, folder: Path) -> "TextPipeline":
        """Reads what `save` wrote."""
        content = read_json(folder / SETTINGS, FORMAT)
        languages = content["languages"]
        return cls(
            languages,
            load_codecs(folder, languages),
            [Lexicon.load(folder, language) for language in languages],
            content["max_tokens"],
            content["expansion"],
            load_tokenizers(folder, content.get("tokenizer", "plain"), languages),
            content.get("edits_drafts", False),
            content.get("edits_freely", False),
            [
                MeaningWords.load(folder, label)
                for label in languages
                if "checks_meaning" in content
            ],
            content.get("own_words", 0),
        )


def starts_in_lower_case(texts: Iterable[str]) -> bool:
    """Returns whether the first letter in these texts is in lower case."""
    characters = itertools.chain.from_iterable(texts)
    return next(filter(str.isalpha, characters), "").islower()


def _usual_apostrophe(words: Iterable[str]) -> str | None:
    """Returns the apostrophe in the first word that has one."""
    for word in filter(has_letter, words):
        for apostrophe in "'’":
            if apostrophe in word:
                return apostrophe
    return None

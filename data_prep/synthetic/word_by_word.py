"""Translates real sentences by sampling from the lexicon, to make the first synthetic sources."""

import itertools
from collections.abc import Iterator

import numpy as np

from data_prep.lexicon.phrases import Phrase, PhraseTable, sample_phrases
from data_prep.lexicon.translation_table import DROPPED, TranslationTable
from data_prep.tokenization.casing import capitalised
from data_prep.vocabulary.codec import Codec

_BLOCK = 50_000  # Sentences that are sampled at once. Larger blocks are faster, but take memory.
_UNKNOWN = -1  # The word number of a token that the model does not know.


class SampledTranslator:
    """Translates in one direction, word by word and phrase by phrase, with random choices.

    `insertion_rate` is as in `TranslationTable.insertions`. The same `seed` gives the same output.
    """

    def __init__(
        self,
        source: Codec,
        target: Codec,
        words: TranslationTable,
        phrases: PhraseTable,
        insertion_rate: float,
        seed: int,
    ) -> None:
        self._source = source
        self._words, self._phrases, self._insertion_rate = words, phrases, insertion_rate
        self._word_rng = np.random.default_rng(seed)
        self._rng = np.random.default_rng([seed, 1])
        self._number_of = {word: number for number, word in enumerate(source.words)}
        # Each target word has one list of ids inside a sentence, and one to start a sentence.
        self._ids = dict(enumerate(target.word_ids.values())) | {DROPPED: ()}
        self._opening_ids = dict(self._ids)
        for number, word in enumerate(target.words):
            if ids := target.encode_token(capitalised(target.casing.forms.get(word, word))):
                self._opening_ids[number] = ids

    def translate(self, sentences: Iterator[list[str]]) -> Iterator[list[int]]:
        """Yields the model's ids for a translation of each tokenized sentence.

        A token that is not a known word keeps the ids that it has in the real sentence.
        """
        sentence_numbers = itertools.count()
        while block := list(itertools.islice(sentences, _BLOCK)):
            words = [
                [self._number_of.get(token.lower(), _UNKNOWN) for token in tokens]
                for tokens in block
            ]
            for tokens, translations in zip(block, self._sample(words), strict=True):
                yield self._encode(tokens, translations, first_placeholder=next(sentence_numbers))

    def _sample(self, sentences: list[list[int]]) -> Iterator[list[Phrase | None]]:
        """Yields, for each sentence, the target words that replace each of its words.

        A replacement is either an inserted word and a translation, each of which may be DROPPED, or
        a phrase. The later words of a phrase get an empty replacement, and unknown words get None.
        """
        known = np.array([w for words in sentences for w in words if w != _UNKNOWN], np.int64)
        inserted = self._words.insertions(len(known), self._insertion_rate, self._rng)
        translated = self._words.sample(known, self._word_rng)
        replacements = zip(inserted.tolist(), translated.tolist(), strict=True)
        for words in sentences:
            translations: list[Phrase | None] = [
                None if word == _UNKNOWN else next(replacements) for word in words
            ]
            if self._phrases:
                for span, phrase in sample_phrases(tuple(words), self._phrases, self._rng):
                    translations[span.start : span.stop] = [phrase] + [()] * (len(span) - 1)
            yield translations

    def _encode(
        self, tokens: list[str], translations: list[Phrase | None], first_placeholder: int
    ) -> list[int]:
        """Returns the ids of one sentence's `translations`, which have an item for each token.

        A token that cannot be encoded becomes a placeholder, numbered from `first_placeholder` on.
        """
        placeholders = itertools.count(first_placeholder)
        ids: list[int] = []
        for token, translation in zip(tokens, translations, strict=True):
            real_ids = self._source.encode_token(token)
            if not real_ids:
                ids.append(self._source.placeholder(token, next(placeholders)))
            elif translation is None:
                ids += real_ids
            else:
                for word in translation:
                    takes_capital = not ids and not tokens[0].islower()
                    ids += self._opening_ids[word] if takes_capital else self._ids[word]
        return ids

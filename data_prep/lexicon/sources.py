"""The first synthetic sources: sampled translations of real sentences, as ids."""

import itertools
from collections.abc import Iterator

import numpy as np

from data_prep.lexicon.phrase_table import Phrase, PhraseTable, sample_phrases
from data_prep.lexicon.word_by_word import DROPPED, WordByWord
from data_prep.store import Floats
from data_prep.text.casing import capitalised
from data_prep.text.codec import Codec

_BLOCK = 50_000  # sentences
_UNKNOWN = -1


class Sources:
    """In one direction."""

    def __init__(
        self, lexicon: WordByWord, plan: Floats, table: PhraseTable, insertions: float, seed: int
    ) -> None:
        self._lexicon, self._plan, self._table, self._insertions = lexicon, plan, table, insertions
        self._for_words, self._for_rest = (np.random.default_rng(s) for s in (seed, [seed, 1]))

    def ids(
        self, sentences: Iterator[list[str]], source: Codec, target: Codec
    ) -> Iterator[list[int]]:
        """Tokens that are not known words keep the ids of the real sentence."""
        number_of = {word: number for number, word in enumerate(source.words)}
        inside = dict(enumerate(target.spelling.values())) | {DROPPED: ()}
        openers = (capitalised(target.casing.forms.get(word, word)) for word in target.words)
        opening = inside | {n: ids for n, ids in enumerate(map(target.spell, openers)) if ids}
        numbered = enumerate(sentences)
        while block := list(itertools.islice(numbered, _BLOCK)):
            words = [[number_of.get(t.lower(), _UNKNOWN) for t in tokens] for _, tokens in block]
            for (first_slot, tokens), drawn in zip(block, self._sample(words), strict=True):
                slots = itertools.count(first_slot)
                ids: list[int] = []
                for token, translation in zip(tokens, drawn, strict=True):
                    if not (real := source.spell(token)):
                        ids.append(source.slot(token, next(slots)))
                    elif translation is None:
                        ids += real
                    else:
                        for word in translation:
                            ids += (inside if ids or tokens[0].islower() else opening)[word]
                yield ids

    def _sample(self, sentences: list[list[int]]) -> Iterator[list[Phrase | None]]:
        """For each known word, the target words that take its place."""
        lexicon, plan, rng = self._lexicon, self._plan, self._for_rest
        known = np.array([w for words in sentences for w in words if w != _UNKNOWN], np.int64)
        inserted = lexicon.insertions(len(known), plan, self._insertions, rng).tolist()
        pairs = zip(inserted, lexicon.sample(known, plan, self._for_words).tolist(), strict=True)
        for words in sentences:
            drawn: list[Phrase | None] = [None if w == _UNKNOWN else next(pairs) for w in words]
            for part, found in (
                sample_phrases(tuple(words), self._table, rng) if self._table else ()
            ):
                drawn[part.start : part.stop] = [found] + [()] * (len(part) - 1)
            yield drawn

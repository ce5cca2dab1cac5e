"""Derives word vectors from a pretrained encoder, by averaging its states over a few sentences."""

import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import progress
from data_prep.lexicon.similarity import normalise
from data_prep.lexicon.words import Words
from data_prep.pretrained.bert import PretrainedEncoder

# The lengths, in tokens, of the sentences that are encoded. Longer ones would spend most of the
# time on the commonest words, and shorter ones give too little context.
MAX_SENTENCE = 16
_MIN_SENTENCE = 4
_ROUNDS = 60  # Choosing sentences in more rounds covers more words, but takes longer.
_COMMON_COUNT = 200  # A word's worth grows with its count up to this limit.
_FURTHER_USE = 0.3  # Each further use of a word is worth this share of the one before.
_BATCH_SUBWORDS = 512  # Larger batches take more memory.


class WordVectors(NamedTuple):
    """The encoder's vectors for the words of one language."""

    forms: list[str]  # Lower-case tokens, with the commonest first.
    vectors: Floats  # [forms, width]: unit rows, centred on the mean of their language.

    def lookup(self, forms: Sequence[str]) -> Floats:
        """Returns the [forms, width] vectors of `forms`, with zeros for those that have none."""
        row_of = {form: row for row, form in enumerate(self.forms)}
        rows = np.array([row_of.get(form.lower(), -1) for form in forms])
        return np.where((rows >= 0)[:, None], self.vectors[rows], 0)


def word_vectors(
    encoder: PretrainedEncoder,
    sentences: Iterable[list[str]],
    words: Words,
    tokens: int,
    language: str,
) -> WordVectors:
    """Returns the mean encoder state of each of `words` that occurs in a sample of `sentences`.

    The sample has about `tokens` tokens, and is chosen to cover as many common words as possible.
    `language` labels the progress bar.
    """
    number_of = {form: number for number, form in enumerate(words.forms)}
    unlisted = len(words.forms)
    # Each sentence becomes its subword ids and, for each subword, the word that owns it. Sentences
    # of equal length are batched together, so that they need no padding.
    by_length = defaultdict(list)
    for sentence in _covering_sentences(sentences, number_of, words.counts, tokens):
        rows, owners = [encoder.subwords.opening], [unlisted]
        for token, subwords in zip(sentence, encoder.subwords.of_sentence(sentence), strict=True):
            rows += subwords
            owners += [number_of.get(token.lower(), unlisted)] * len(subwords)
        if len(rows) < encoder.max_length:
            by_length[len(rows)].append([[*rows, encoder.subwords.closing], [*owners, unlisted]])
    batches = [
        batch
        for length, group in sorted(by_length.items())
        for batch in np.array_split(group, 1 + len(group) * length // _BATCH_SUBWORDS)
        if len(batch)
    ]
    sums: dict[int, Floats] = {}
    for batch in progress(batches, f"Encoding {language}", "batches"):
        owners = batch[:, 1].ravel()
        states = encoder(batch[:, 0]).reshape(len(owners), -1)
        for word, state in zip(owners.tolist(), states, strict=True):
            sums[word] = sums.get(word, 0) + state
    seen = sorted(sums.keys() - {unlisted})
    if not seen:
        return WordVectors([], np.zeros((0, 0), np.float32))
    vectors = normalise(np.array([sums[word] for word in seen]))
    return WordVectors([words.forms[word] for word in seen], vectors)


def _covering_sentences(
    sentences: Iterable[list[str]], number_of: dict[str, int], counts: Ints, tokens: int
) -> list[list[str]]:
    """Greedily chooses sentences, with about `tokens` tokens in all, that cover many common words.

    A word's worth falls each time that a chosen sentence contains it. Each round takes the
    sentences with the highest worth per token. `number_of` gives a word's index in `counts`.
    """
    cased_numbers: dict[str, int] = defaultdict(lambda: len(cased_numbers))
    cased_ids, offsets = array.array("i"), [0]
    for sentence in sentences:
        if _MIN_SENTENCE <= len(sentence) <= MAX_SENTENCE:
            cased_ids.extend(map(cased_numbers.__getitem__, sentence))
            offsets.append(len(cased_ids))
    if not cased_ids:
        return []
    cased_forms: Sequence[str] = list(cased_numbers)
    ids = np.array([number_of.get(form.lower(), len(counts)) for form in cased_forms])[cased_ids]
    worth = np.append(np.sqrt(np.minimum(counts, _COMMON_COUNT)), 0)
    starts, lengths = np.array(offsets[:-1]), np.diff(offsets)
    is_chosen = np.zeros(len(starts), bool)
    for _ in range(_ROUNDS):
        gains = np.where(is_chosen, -1, np.add.reduceat(worth[ids], starts) / (lengths + 2))
        best = np.argsort(-gains, kind="stable")
        for number in best[: 1 + np.searchsorted(lengths[best].cumsum(), tokens / _ROUNDS)]:
            is_chosen[number] = True
            worth[ids[offsets[number] : offsets[number + 1]]] *= _FURTHER_USE
    return [
        [cased_forms[i] for i in cased_ids[offsets[number] : offsets[number + 1]]]
        for number in np.flatnonzero(is_chosen)
    ]

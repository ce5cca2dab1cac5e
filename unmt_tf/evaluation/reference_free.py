"""Estimates whether translations beat the two baselines, without any reference translation.

A round trip cannot tell. Between close languages a model may drop words and swap others for
unrelated ones, still score well there and back, and yet be worse than its own input. Both
estimates count runs of letters, as chrF does, so a word that is only respelled keeps most of its
credit. They suit machine translation: a free human translation looks as if it had lost content.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.evaluation.faults import words_of

Words = Sequence[str]  # of one line, in lower case
Bigram = tuple[str, str]

_NGRAM_LETTERS = 4  # Shorter runs match by chance, and longer ones miss respelled words.
_ZIPF_OFFSET = 3  # A word's frequency is taken as 1 / (rank + this), with ranks from 0.
# The share of a translation's new spellings that are assumed to be correct. A lower value finds
# more bad models, and doubts more good ones. Real systems between close languages that lost to
# their source gained at most 1.4 times what they lost, and those that beat it 2 times or more.
_NEW_SPELLINGS_CORRECT = 2 / 3
# A model that keeps this share of its source's content is never taken for worse than word by
# word. Good models reword too, so a higher value would doubt some of them.
_ENOUGH_CONTENT = 2 / 3
_CLEAR_LOSS = 0.9  # Below that, the model's estimate must fall under this share of the baseline's.


def line_words(lines: Iterable[str], pipeline: TextPipeline, language: int) -> list[Words]:
    """Returns the words of each raw line, split by the tokenizer of that language."""
    tokenize = pipeline.tokenizers[language].tokenize
    return [bare_words(tokenize(line)) for line in lines]


def bare_words(tokens: Iterable[str]) -> Words:
    """Returns the words among `tokens` in lower case, without the marks that join tokens."""
    return [word.strip(GLUE) for word in words_of(tokens)]


def bigrams_of(lines: Iterable[Words]) -> set[Bigram]:
    """Returns the distinct pairs of neighbouring words in `lines`."""
    return {bigram for line in lines for bigram in itertools.pairwise(line)}


def beats_untranslated(
    sources: Sequence[Words], outputs: Sequence[Words], pipeline: TextPipeline, direction: Direction
) -> bool:
    """Returns whether `outputs` seem to be better translations than `sources` themselves are.

    A run of letters that the target language uses as often as the source language is probably
    correct as it stands, and the output loses by dropping it. The output gains by adding a run
    that is typical of the target language. A copier gains nothing, and so does not win.
    """
    in_source, in_target = (_ngram_frequencies(pipeline.codecs[side].words) for side in direction)
    lost = gained = 0.0
    for source, output in zip(sources, outputs, strict=True):
        read, written = _ngrams(source), _ngrams(output)
        for ngram, count in (read - written).items():
            # A run that no known word has is probably part of a name, which should stay.
            lost += count * (
                min(1, in_target.get(ngram, 0) / in_source[ngram]) if ngram in in_source else 1
            )
        for ngram in written - read:  # Each counts once, so that a loop gains nothing.
            if ngram in in_target:
                gained += max(0, 1 - in_source.get(ngram, 0) / in_target[ngram])
    return _NEW_SPELLINGS_CORRECT * gained > lost


def beats_word_by_word(
    sources: Sequence[Words],
    outputs: Sequence[Words],
    word_by_word: Sequence[Words],
    target_bigrams: set[Bigram],
) -> bool:
    """Returns False if `outputs` lose more content than they gain in fluency over `word_by_word`.

    Content is kept if it is spelled as in the source or in its word-by-word translation, which
    therefore keeps all of it. Fluency is the share of bigrams that are among `target_bigrams`,
    those of a sample of real text. A translation's estimate is the product of the two.
    """
    kept = content = 0
    for source, output, baseline in zip(sources, outputs, word_by_word, strict=True):
        expected = _ngrams(baseline)
        matched = (expected | _ngrams(source)) & _ngrams(output)
        kept += min(matched.total(), expected.total())
        content += expected.total()
    if kept >= _ENOUGH_CONTENT * content:
        return True
    estimate = kept / content * _fluency(outputs, target_bigrams)
    return estimate >= _CLEAR_LOSS * _fluency(word_by_word, target_bigrams)


def _fluency(lines: Sequence[Words], target_bigrams: set[Bigram]) -> float:
    """Returns the share of bigrams that real text has. A repeat within a line does not count."""
    found = sum(len(bigrams_of([line]) & target_bigrams) for line in lines)
    return found / max(1, sum(len(line) - 1 for line in lines if line))


def _ngram_frequencies(known_words: Sequence[str]) -> dict[str, float]:
    """Returns each run of letters' share of a language's text, given its words by frequency."""
    weights: dict[str, float] = {}
    for rank, word in enumerate(bare_words(known_words)):
        for ngram in _word_ngrams(word):
            weights[ngram] = weights.get(ngram, 0) + 1 / (rank + _ZIPF_OFFSET)
    total = sum(weights.values())
    return {ngram: weight / total for ngram, weight in weights.items()}


def _ngrams(words: Words) -> Counter[str]:
    return Counter(ngram for word in words for ngram in _word_ngrams(word))


def _word_ngrams(word: str) -> Iterator[str]:
    """Yields the runs of letters in a word, with a space for each edge. A short word is one run."""
    padded = f" {word} "
    for start in range(max(1, len(padded) - _NGRAM_LETTERS + 1)):
        yield padded[start : start + _NGRAM_LETTERS]

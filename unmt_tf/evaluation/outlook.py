"""Judges from the monolingual texts alone how good a translator the initial lexicon promises.

A correct lexicon turns neighbouring words of one language into words that are neighbours in the
other. Its *bigram match* is how often it does so beyond chance, divided by how often real text
of the other language does.
"""

import random
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.messages import UNRELIABLE
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.evaluation.reference_free import Bigram, bigrams_of

# The sample has one size for every text, because a longer one would have more bigrams to match.
SAMPLE_WORDS = 50_000
_TRANSLATED_SHARE = 0.2  # of a sample. The rest supplies the bigrams to be matched.


class Outlook(NamedTuple):
    """A verdict of the `check` command."""

    name: str
    lowest_match: float  # the lowest bigram match that earns it
    meaning: str  # completes "Expect ..."


# The limits lie between the matches of the corpora that the manual lists for `check`.
OUTLOOKS = (
    Outlook("good", 0.35, "the gist of most short sentences; such corpora scored 15 BLEU or more"),
    Outlook("fair", 0.26, "the gist of easy sentences; such corpora scored 8 to 15 BLEU"),
    Outlook(
        "poor", 0.1, "common words, but few correct sentences; such corpora scored 4 to 8 BLEU"
    ),
    Outlook("failing", -1, "almost no translation; such a corpus scored under 4 BLEU"),
)
_FAILING = OUTLOOKS[-1]
_NO_BETTER_THAN_UNTRANSLATED = OUTLOOKS[-2]._replace(
    meaning="a model that may be worse than the untranslated text, which its lexicon does not beat"
)
_GOOD_IF_CLOSE = OUTLOOKS[0]._replace(
    meaning="a draft to edit: the word-by-word translations above, with some of their faults mended"
)


def outlook_for(
    match: float,
    caveats: Sequence[str] = (),
    beats_untranslated: bool = True,
    edits_drafts: bool = False,
) -> Outlook:
    """Returns the outlook for a lexicon with that bigram match and those caveats.

    A high match can mislead in two ways. An unreliable lexicon was fitted to chance bigrams, and
    so it is failing. Between close languages even untranslated text matches, so a lexicon that
    does not beat that text is poor at best. A model that `edits_drafts` stays near its lexicon.
    """
    is_unreliable = any(caveat.startswith(UNRELIABLE) for caveat in caveats)
    outlook = next((found for found in OUTLOOKS if match >= found.lowest_match), _FAILING)
    if is_unreliable or outlook is _FAILING:
        return _FAILING
    if not beats_untranslated:
        return _NO_BETTER_THAN_UNTRANSLATED
    return _GOOD_IF_CLOSE if edits_drafts and outlook is OUTLOOKS[0] else outlook


def bigram_match(
    pipeline: TextPipeline, samples: Sequence[Sequence[str]], untranslated: bool = False
) -> float:
    """Returns the lexicon's bigram match, as the mean of both directions.

    `samples` has lines of each language's text, with about `SAMPLE_WORDS` words in each. With
    `untranslated`, the match is that of the text as it is, which is the lexicon's baseline.
    """
    cuts = [1 + int(_TRANSLATED_SHARE * len(sample)) for sample in samples]
    matches = []
    for direction in BOTH_DIRECTIONS:
        source, target = direction
        lines = samples[source][: cuts[source]]
        if not untranslated:
            lines = [pipeline.word_by_word(line, direction) for line in lines]
        real = _words(samples[target], pipeline, target)
        known = bigrams_of(real[cuts[target] :])
        lexicon_share = _share_beyond_chance(known, _words(lines, pipeline, target))
        real_share = _share_beyond_chance(known, real[: cuts[target]])
        matches.append(lexicon_share / real_share if real_share > 0 else 0)
    return statistics.fmean(matches)


def _share_beyond_chance(known: set[Bigram], lines: list[list[str]]) -> float:
    """Returns the share of the lines' bigrams that are known, minus that share after shuffling."""
    rng = random.Random(0)
    shuffled = [rng.sample(line, len(line)) for line in lines]
    return _known_share(known, lines) - _known_share(known, shuffled)


def _known_share(known: set[Bigram], lines: list[list[str]]) -> float:
    """Counts each bigram once, or a lexicon would do well by writing only the commonest words."""
    bigrams = bigrams_of(lines)
    return len(bigrams & known) / max(len(bigrams), 1)


def _words(lines: Iterable[str], pipeline: TextPipeline, language: int) -> list[list[str]]:
    """Returns each line's tokens that contain a letter, in lower case."""
    tokenized = map(pipeline.tokenizers[language].tokenize, lines)
    return [[token.lower() for token in line if any(map(str.isalpha, token))] for line in tokenized]

"""How good a translator the initial lexicon promises, judged from the monolingual texts alone.

A right lexicon turns one language's neighbouring words into neighbours of the other. How often it
does so beyond chance, as a share of how often real text does, is its *bigram match*.
"""

import itertools
import random
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.messages import UNRELIABLE
from data_prep.vocabulary.pipeline import TextPipeline

# The same for a text of any size, since a longer one has more bigrams to match.
SAMPLE_WORDS, _TRANSLATED_SHARE = 50_000, 0.2


class Outlook(NamedTuple):
    name: str
    lowest_match: float
    meaning: str


# Their limits lie between the corpora in the manual's page on `check`.
OUTLOOKS = (
    Outlook("good", 0.35, "the gist of most short sentences; such corpora scored 15 BLEU or more"),
    Outlook("fair", 0.26, "the gist of easy sentences; such corpora scored 8 to 15 BLEU"),
    Outlook("poor", 0.1, "common words, but few right sentences; such corpora scored 4 to 8 BLEU"),
    Outlook("failing", -1, "next to no translation; such a corpus scored under 4 BLEU"),
)


def outlook_for(match: float, caveats: Sequence[str] = ()) -> Outlook:
    """A lexicon that failed its test of stability was fitted to chance bigrams, and has some."""
    if any(caveat.startswith(UNRELIABLE) for caveat in caveats):
        return OUTLOOKS[-1]
    return next(outlook for outlook in OUTLOOKS if match >= outlook.lowest_match)


def bigram_match(pipeline: TextPipeline, samples: Sequence[Sequence[str]]) -> float:
    """The mean of both directions. `samples` has about SAMPLE_WORDS of each text, as lines."""
    cuts = [1 + int(_TRANSLATED_SHARE * len(sample)) for sample in samples]
    matches = []
    for direction in BOTH_DIRECTIONS:
        source, target = direction
        translated = (pipeline.word_by_word(x, direction) for x in samples[source][: cuts[source]])
        real = _words(samples[target], pipeline, target)
        known = _bigrams(real[cuts[target] :])
        of_lexicon = _beyond_chance(known, _words(translated, pipeline, target))
        of_real_text = _beyond_chance(known, real[: cuts[target]])
        matches.append(of_lexicon / of_real_text if of_real_text > 0 else 0)
    return statistics.fmean(matches)


def _beyond_chance(known: set[tuple[str, str]], lines: list[list[str]]) -> float:
    rng = random.Random(0)
    shuffled = [rng.sample(line, len(line)) for line in lines]
    return _share_in(known, lines) - _share_in(known, shuffled)


def _words(lines: Iterable[str], pipeline: TextPipeline, language: int) -> list[list[str]]:
    tokenized = map(pipeline.tokenizers[language].tokenize, lines)
    return [[token.lower() for token in line if any(map(str.isalpha, token))] for line in tokenized]


def _bigrams(lines: Iterable[list[str]]) -> set[tuple[str, str]]:
    """Each counts once, or a lexicon would do well by writing only the commonest words."""
    return {bigram for line in lines for bigram in itertools.pairwise(line)}


def _share_in(known: set[tuple[str, str]], lines: list[list[str]]) -> float:
    bigrams = _bigrams(lines)
    return len(bigrams & known) / max(len(bigrams), 1)

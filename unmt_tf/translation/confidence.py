"""Estimates how likely each word of a translation is to be right.

The estimate is a logistic regression on the model's probability of the word and on what the
lexicons and the vocabulary say about it.
"""

import math
import operator
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, LETTER, PROTECTED
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.respeller import has_letter
from data_prep.vocabulary.symbols import is_placeholder
from unmt_tf.translation.markup.spans import Kind, Passage, Span
from unmt_tf.translation.markup.word_links import certain_links
from unmt_tf.translation.meaning.search import Hypothesis

_WORD = regex.compile(rf"(?:{LETTER}\p{{M}}*)+|\p{{L}}\p{{M}}*")
_UNKNOWN_RANK = 100_000
_MARK = "⟦{}⟧"  # No format gives these brackets a meaning, and a search finds them all.


class Features(NamedTuple):
    """What is known of one word of a translation. Each is 0 or more."""

    surprise: float  # the root of the model's negative log-probability
    is_unwritten: float  # The model did not write the word, which comes from the lexicon.
    rarity: float  # the log of its rank in the target language
    is_unknown: float  # The target's text hardly has it.
    is_unlinked: float  # No source word translates as it.
    is_one_way: float  # The other direction's lexicon does not lead back to its source word.
    is_copied: float  # It is a source word, unchanged.
    is_name: float  # It is that, and has a capital.
    lexicon_doubt: float  # Between close languages, the probability of the source's other options.
    change: float  # the share of its letters that differ from its source word's


class _Estimate(NamedTuple):
    bias: float
    weights: Features
    doubtful_below: float  # About a tenth of the dev set's words were less probable than this.


# These were fitted by whether a dev set's reference has a word: the first to dsb-hsb, and the
# second to the demo, the German novels and de-hsb.
_FOR_DRAFTS = _Estimate(
    2.18, Features(-1.17, 0.14, -0.12, -1.52, -1.29, -0.59, 0.38, 0.12, -2.35, 0.26), 0.33
)
_FOR_OTHERS = _Estimate(
    2.89, Features(-1.37, -1.99, -0.17, -0.68, -0.31, -0.01, -0.61, 1.98, 0.0, -0.78), 0.27
)


class WordConfidence(NamedTuple):
    """Where a word is in a translation, and the estimated probability that it is right."""

    start: int
    end: int
    probability: float


class Confidence:
    """Judges the words of translations in one direction."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._pipeline, self._direction = pipeline, direction
        self._estimate = _FOR_DRAFTS if pipeline.edits_drafts else _FOR_OTHERS
        self._forward, self._backward = (pipeline.lexicons[side] for side in direction)
        self._codec = pipeline.codecs[direction.target]
        self._orthography = pipeline.orthographies[direction.target]

    def of_segment(
        self, source: Sequence[str], hypothesis: Hypothesis, scores: Sequence[float]
    ) -> list[tuple[str, float]]:
        """Returns each word with its probability. `scores` are those of the hypothesis's ids."""
        bias, weights, _ = self._estimate
        return [
            (word, 1 / (1 + math.exp(-bias - sum(map(operator.mul, weights, features)))))
            for word, features in self.features(source, hypothesis, scores)
        ]

    def features(
        self, source: Sequence[str], hypothesis: Hypothesis, scores: Sequence[float]
    ) -> list[tuple[str, Features]]:
        """Returns each word of a segment's translation with its features."""
        output, written = hypothesis.tokens, self._word_scores(hypothesis.ids, scores)
        links = certain_links(source, output, self._pipeline, self._direction)
        source_of = {j: source[i].lower() for i, j in links.items()}
        found = []
        for position, token in enumerate(output):
            if not has_letter(token) or PROTECTED in token:
                continue
            word, origin = token.lower(), source_of.get(position, "")
            score = written[word].popleft() if written[word] else None
            rank = self._orthography.rank(word, _UNKNOWN_RANK)
            features = Features(
                surprise=math.sqrt(max(-(score or 0), 0)),
                is_unwritten=score is None,
                rarity=math.log1p(rank),
                is_unknown=rank == _UNKNOWN_RANK,
                is_unlinked=not origin,
                is_one_way=bool(origin) and self._backward.translate(word) != origin,
                is_copied=word == origin,
                is_name=word == origin and word != token,
                lexicon_doubt=self._forward.doubt(origin, word),
                change=_change(origin, word),
            )
            found.append((token, features))
        return found

    def located(
        self, spans: Passage, words: Iterable[tuple[str, float]]
    ) -> tuple[list[WordConfidence], list[tuple[int, int]]]:
        """Finds the `words` of `of_segment` in a translation. Also returns the doubtful places.

        Words that the model was not asked for, such as those of a glossary, are left out.
        """
        waiting: dict[str, deque[float]] = defaultdict(deque)
        for word, probability in _joined(words):
            for part in _WORD.findall(word.lower()):
                waiting[part].append(probability)
        found, offset = [], 0
        for span in spans:
            for match in _WORD.finditer(span.text) if span.kind is Kind.TEXT else ():
                if probabilities := waiting[match[0].lower()]:
                    start, end = offset + match.start(), offset + match.end()
                    found.append(WordConfidence(start, end, probabilities.popleft()))
            offset += len(span.text)
        limit = self._estimate.doubtful_below
        return found, [(start, end) for start, end, probability in found if probability < limit]

    def _word_scores(self, ids: Sequence[int], scores: Sequence[float]) -> dict[str, deque[float]]:
        """Returns the summed log-probability of each word that the model spelled, in order."""
        found: dict[str, deque[float]] = defaultdict(deque)
        codec, text, total = self._codec, "", 0.0
        for token_id, score in [*zip(ids, scores, strict=False), (0, 0.0)]:
            is_subword = token_id in codec.ids and not is_placeholder(token_id)
            subword = codec.subwords[token_id - codec.first_id] if is_subword else " "
            if subword.startswith(" ") or text.endswith(" "):
                found[text.strip().lower()].append(total)
                text, total = "", 0.0
            text, total = text + subword, total + score * is_subword
        return found


def with_marks(spans: Passage, places: Sequence[tuple[int, int]]) -> list[Span]:
    """Returns the spans with brackets around the words at `places`, which come from `located`."""
    marked, offset, left = [], 0, deque(places)
    for span in spans:
        parts, done = [], 0
        while left and left[0][1] <= offset + len(span.text):
            start, end = (position - offset for position in left.popleft())
            parts += [span.text[done:start], _MARK.format(span.text[start:end])]
            done = end
        marked.append(span._replace(text="".join([*parts, span.text[done:]])))
        offset += len(span.text)
    return marked


def _change(source: str, word: str) -> float:
    """Returns the share of a word's pairs of letters that its source lacks."""
    pairs = [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
    return sum(pair not in source for pair in pairs) / len(pairs)


def _joined(words: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    """Joins each suffix to its word, which gets the lower probability of the two."""
    joined: list[tuple[str, float]] = []
    for word, probability in words:
        if word.startswith(GLUE) and joined:
            stem, stem_probability = joined.pop()
            word, probability = stem + word, min(probability, stem_probability)
        joined.append((word.replace(GLUE, ""), probability))
    return joined

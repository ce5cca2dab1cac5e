"""Word-by-word translation in one direction: a glossary, and the first synthetic sources."""

from dataclasses import dataclass

import numpy as np

from data_prep.lexicon.spelling import spelling_similarity
from data_prep.lexicon.words import Stems, Words
from data_prep.store import Floats, Ints
from data_prep.text.glossary import Glossary

DROPPED = -2  # a word with no counterpart, as "the" into Russian
_CANDIDATES = 20_000
_BLOCK = 1000
_CLOSE_SPELLING = 0.4
_CERTAIN = 0.5  # a score above which two stems stay matched, however few are then left out


@dataclass(frozen=True)
class Side:
    words: Words
    stems: Stems
    vectors: Floats  # in the space of both languages


def transport_plan(
    scores: Floats, first: Ints, second: Ints, temperature: float, unmatched: float
) -> Floats:
    """How often each two stems translate each other, given their scores and their counts.

    Sinkhorn's algorithm shares each stem's frequency out among well-scoring partners, so that
    "the" becomes der, die and das in their real proportions. One more row and column take up to
    the share `unmatched` of each language's text.
    """
    kernel = np.pad(np.exp(scores / temperature, dtype=np.float64), (0, 1), constant_values=1)
    kernel[-1, -1] = np.exp(-_CERTAIN / temperature)
    rows, columns = (np.r_[c / c.sum(), unmatched] for c in (first, second))
    v = np.ones(len(columns))
    for _ in range(100):
        u = rows / (kernel @ v)
        v = columns / (u @ kernel)
    return u[:, None] * kernel * v


class WordByWord:
    def __init__(self, source: Side, target: Side, scores: Floats) -> None:
        self._source, self._target = source, target
        self._of_stem = target.stems.commonest_word[scores.argmax(axis=1)]
        stem = source.stems.of_word[:-1]
        self._matched = stem < len(scores)
        # The best target word for each source word, or -1 for a rare word that is better copied.
        self.best = np.full(len(stem), -1)
        self.best[self._matched] = self._of_stem[stem[self._matched]]
        rest = np.flatnonzero(~self._matched)
        for start in range(0, len(rest), _BLOCK):
            self._match_by_vector_and_spelling(rest[start : start + _BLOCK])

    def _match_by_vector_and_spelling(self, numbers: Ints) -> None:
        source, target = self._source, self._target
        forms = [source.words.forms[number] for number in numbers]
        spelling = spelling_similarity(forms, target.words.forms[:_CANDIDATES])
        cosine = source.vectors[numbers] @ target.vectors[:_CANDIDATES].T
        best = (cosine + 2 * spelling * (spelling >= _CLOSE_SPELLING)).argmax(axis=1)
        close = spelling[np.arange(len(best)), best] >= _CLOSE_SPELLING
        self.best[numbers] = np.where(close | (numbers < source.words.known), best, -1)

    def glossary(self) -> Glossary:
        source, forms = self._source, self._target.words.forms
        words = zip(source.words.forms, self.best, strict=True)
        stems = zip(source.stems.names, self._of_stem, strict=True)
        return Glossary(
            {form: forms[best] for form, best in words if best >= 0},
            {name: forms[best] for name, best in stems if len(name) == source.stems.letters},
            source.stems.letters,
        )

    def sample(self, words: Ints, plan: Floats, rng: np.random.Generator) -> Ints:
        """A known target word, or DROPPED, for each of some known source words.

        Drawing stems from `plan`, and forms by frequency, shows the model every form as a source.
        """
        source, target = self._source, self._target
        known = target.words.known
        stem_of_form = target.stems.of_word[:known]
        listed = stem_of_form < len(target.stems.names)
        totals = np.bincount(stem_of_form, target.words.counts[:known])
        form_share = listed * target.words.counts[:known] / totals[stem_of_form]
        choices = np.r_[np.arange(known), DROPPED]
        result = np.empty_like(words)
        order = np.argsort(words, kind="stable")
        distinct, starts = np.unique(words[order], return_index=True)
        for word, places in zip(distinct, np.split(order, starts[1:]), strict=False):
            if self._matched[word]:
                row = plan[source.stems.of_word[word]]
                weights = np.r_[row[stem_of_form] * form_share, row[-1]]
                result[places] = rng.choice(choices, len(places), p=weights / weights.sum())
            elif self.best[word] < known:
                result[places] = self.best[word]
            else:
                result[places] = (target.vectors[:known] @ source.vectors[word]).argmax()
        return result

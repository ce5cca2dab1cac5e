"""A better lexicon from a rough one: two words match if their contexts have the same PMI.

Co-occurrence matching compares raw counts of stems over one-to-one pairs, which finds a lexicon
from nothing. With that in hand, chance can be divided out, and the forms of a stem told apart.
"""

import dataclasses

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.common.messages import progress
from data_prep.common.options import LexiconOptions
from data_prep.lexicon.bilingual_data import favour_dense
from data_prep.lexicon.cooccurrence import count_following
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.similarity import csls, normalise, transport_plan, unit
from data_prep.lexicon.words import LanguageData, Stems
from data_prep.vocabulary.lexicon import stem_of

CONTEXT_WORDS = 1500  # the commonest ones
NEAR_WINDOW = 3  # words
_LINE_WINDOW = 40
_MAX_WORDS = 8000
_VECTOR_WEIGHT = 0.15  # of the cosine of fastText's vectors
_RARE_COUNT = 50
_MIN_PROBABILITY = 0.02  # of a context word's translation
_MARGINAL_PENALTY = 1.0


def context_counts(language: LanguageData, window: int) -> list[sparse.csr_array]:
    """[words, words]: the neighbours just after, just before, in the window and in the line."""
    near, windowed, line = (
        sparse.csr_array(count_following(language.words, language.stems, size))
        for size in (NEAR_WINDOW, window, _LINE_WINDOW)
    )
    return [near, near.T.tocsr(), windowed + windowed.T, line + line.T]


def smoothed_pmi(counts: Floats) -> Floats:
    """Pointwise mutual information, as normalised rows. Adding 1 keeps rare cells near 0."""
    expected = counts.sum(axis=1, keepdims=True) * (counts.sum(axis=0) / max(1, counts.sum()))
    return normalise(np.log((counts + 1) / (expected + 1)))


def _context_vectors(contexts: list[sparse.csr_array], stems: list[str]) -> Floats:
    """A word's PMI, plus that of all words with its stem together: rare forms need it."""
    stem = np.unique(stems, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(stem), np.float32), (np.arange(len(stem)), stem))).T
    parts = [
        smoothed_pmi(counts.toarray()) + smoothed_pmi((members @ counts).toarray())[stem]
        for counts in contexts
    ]
    return unit(np.hstack(parts))


def translation_probabilities(joint: Floats) -> sparse.csr_array:
    """P(column | row) from joint frequencies, without the improbable."""
    probability = joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
    probability[probability <= _MIN_PROBABILITY] = 0
    return sparse.csr_array(probability, dtype=np.float32)


def _with_whole_words(language: LanguageData, size: int) -> LanguageData:
    size = min(language.words.known, 2 * size, _MAX_WORDS)
    stems = Stems.whole_words(language.words, language.stems.letters, size)
    return dataclasses.replace(language, stems=stems)


def _similarity_of_forms(
    first: LanguageData, second: LanguageData, spelling_weight: float
) -> Floats:
    """By their word vectors and their spelling."""
    x = first.vectors[: len(first.stems.names)]
    z = second.vectors[: len(second.stems.names)]
    # Common words have evidence enough, and spelling would only pair "blanc" with "black".
    lower_count = np.minimum.outer(first.stems.counts, second.stems.counts)
    rarity = np.minimum(1, _RARE_COUNT / lower_count, dtype=np.float32) ** 0.5
    spelling = spelling_similarity(first.stems.names, second.stems.names)
    return _VECTOR_WEIGHT * x @ z.T + spelling_weight * rarity * spelling


def refine(
    rough: list[LanguageData], plan: Floats, options: LexiconOptions, given: sparse.csr_array
) -> tuple[list[LanguageData], Floats]:
    """The languages with whole words for stems, and the transport plan between those.

    The first language's contexts are translated into the second's.
    """
    first, second = (_with_whole_words(language, options.size) for language in rough)
    form_similarity = _similarity_of_forms(first, second, options.spelling)
    entries = given[: len(first.stems.names), : len(second.stems.names)]
    word_counts = first.stems.counts, second.stems.counts
    first_prefixes = [stem_of(word, options.stem) for word in first.stems.names]
    second_prefixes = [stem_of(word, options.stem) for word in second.stems.names]
    first_contexts = context_counts(first, options.window)
    second_contexts = context_counts(second, options.window)
    z = _context_vectors([counts[:, :CONTEXT_WORDS] for counts in second_contexts], second_prefixes)

    # The rough plan is between stems. A target stem's share goes to its words by their frequency.
    rows = rough[0].stems.of_word[: len(first.stems.names)]
    columns = rough[1].stems.of_word[: len(second.stems.names)]
    joint = np.pad(plan[:-1, :-1], (0, 1))[rows][:, columns]
    joint *= second.stems.counts / np.bincount(columns, second.stems.counts)[columns]

    for _ in progress(range(options.refinements), "Refining the lexicon", "rounds"):
        translate = translation_probabilities(joint)[:, :CONTEXT_WORDS]
        x = _context_vectors([counts @ translate for counts in first_contexts], first_prefixes)
        plan = transport_plan(
            favour_dense(csls(x @ z.T + form_similarity), entries, word_counts),
            first.stems.counts,
            second.stems.counts,
            options.temperature,
            options.unmatched,
            _MARGINAL_PENALTY,
        )
        joint = plan[:-1, :-1]
    return [first, second], plan

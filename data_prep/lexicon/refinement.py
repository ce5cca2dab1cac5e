"""Refines a rough lexicon: two words match if they are associated with the same contexts.

Co-occurrence matching compares raw counts of stems, which can find a lexicon from nothing. Once a
rough lexicon exists, contexts can be compared by pointwise mutual information (PMI), which removes
the effect of chance and tells the forms of a stem apart.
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
from data_prep.lexicon.similarity import csls, normalise, unit
from data_prep.lexicon.transport import transport_plan
from data_prep.lexicon.words import LanguageData, Stems
from data_prep.vocabulary.lexicon import stem_of

CONTEXT_WORDS = 1500  # Only the commonest words serve as contexts. Rarer ones add mostly noise.
NEAR_WINDOW = 3  # A narrow window, in words, shows a word's grammar.
_LINE_WINDOW = 40  # A window that covers most lines shows its topic.
_MAX_WORDS = 8000  # The words that are matched. Memory grows with the square of their number.
_VECTOR_WEIGHT = 0.15  # The weight of the word vectors' cosine, where the contexts' cosine has 1.
_RARE_COUNT = 50  # Spelling has its full weight for words up to this count, and less beyond.
_MIN_PROBABILITY = 0.02  # Less likely translations of a context word are dropped as noise.
_MARGINAL_PENALTY = 1.0  # A lower penalty lets the plan stray further from the words' frequencies.


def context_counts(language: LanguageData, window: int) -> list[sparse.csr_array]:
    """Returns four [stems, stems] matrices that count the words around each word.

    They cover the words just after it, those just before it, those within `window` on either side,
    and those in the rest of the line.
    """
    near, windowed, line = (
        sparse.csr_array(count_following(language.words, language.stems, size))
        for size in (NEAR_WINDOW, window, _LINE_WINDOW)
    )
    return [near, near.T.tocsr(), windowed + windowed.T, line + line.T]


def smoothed_pmi(counts: Floats) -> Floats:
    """Returns the PMI of [words, context words] counts, as normalised rows.

    Adding 1 to the observed and the expected counts keeps the PMI of rare pairs near 0.
    """
    expected = counts.sum(axis=1, keepdims=True) * (counts.sum(axis=0) / max(1, counts.sum()))
    return normalise(np.log((counts + 1) / (expected + 1)))


def _context_vectors(contexts: list[sparse.csr_array], stems: list[str]) -> Floats:
    """Returns each word's PMI vector plus that of its stem, which helps the rare forms."""
    stem = np.unique(stems, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(stem), np.float32), (np.arange(len(stem)), stem))).T
    parts = [
        smoothed_pmi(counts.toarray()) + smoothed_pmi((members @ counts).toarray())[stem]
        for counts in contexts
    ]
    return unit(np.hstack(parts))


def translation_probabilities(joint: Floats) -> sparse.csr_array:
    """Returns P(column | row) for a matrix of joint frequencies, without the improbable pairs."""
    probability = joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
    probability[probability <= _MIN_PROBABILITY] = 0
    return sparse.csr_array(probability, dtype=np.float32)


def _with_whole_words(language: LanguageData, size: int) -> LanguageData:
    """Returns the language with whole words as the units to match, about twice `size` of them."""
    size = min(language.words.known, 2 * size, _MAX_WORDS)
    stems = Stems.whole_words(language.words, language.stems.letters, size)
    return dataclasses.replace(language, stems=stems)


def _similarity_of_forms(
    first: LanguageData, second: LanguageData, spelling_weight: float
) -> Floats:
    """Returns the [first's words, second's words] similarity by word vectors and spelling."""
    x = first.vectors[: len(first.stems.names)]
    z = second.vectors[: len(second.stems.names)]
    # Common words have enough other evidence, and spelling would only pair "blanc" with "black".
    lower_count = np.minimum.outer(first.stems.counts, second.stems.counts)
    rarity = np.minimum(1, _RARE_COUNT / lower_count, dtype=np.float32) ** 0.5
    spelling = spelling_similarity(first.stems.names, second.stems.names)
    return _VECTOR_WEIGHT * x @ z.T + spelling_weight * rarity * spelling


def refine(
    rough: list[LanguageData], plan: Floats, options: LexiconOptions, known_pairs: sparse.csr_array
) -> tuple[list[LanguageData], Floats]:
    """Returns the two languages with whole words in place of stems, and a transport plan for those.

    `plan` is the transport plan between the stems of the `rough` languages, and `known_pairs` comes
    from `BilingualData.matrix`. Each round translates the first language's contexts by the current
    plan, compares them with the second language's, and computes the next plan.
    """
    first, second = (_with_whole_words(language, options.size) for language in rough)
    form_similarity = _similarity_of_forms(first, second, options.spelling)
    entries = known_pairs[: len(first.stems.names), : len(second.stems.names)]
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

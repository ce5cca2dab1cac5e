"""Compares words by the particular words that occur near them, including rare ones.

Word vectors keep only the commonest contexts, in a few hundred dimensions. That finds a word's
kind, such as a colour or an animal, but often loses the collocations that tell it from the others.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.associations import associations, pair_products
from data_prep.lexicon.contexts.counts import Window, count_window
from data_prep.lexicon.contexts.text import BOUNDARY, ClosedVocabularyText
from data_prep.lexicon.paradigms import related_forms

_STEM_LETTERS = 5  # A context is a stem, so that the forms of a word count together.
# A stem is used if it and its translation are linked this surely. A higher limit leaves fewer but
# cleaner contexts.
_MIN_CERTAINTY = 0.15
_MIN_INFORMATION = 0.5  # Weaker associations are dropped, which saves time and memory.
_NEAR, _SENTENCE = Window(-3, 3), Window(-12, 12)


def collocation_cosines(
    plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText], lemmas: Sequence[Ints]
) -> Iterator[Floats]:
    """Yields three cosines for each pair in `plan`, whose words it also takes for translations.

    They compare the two words' sentences, their nearest neighbours, and the nearest neighbours of
    all forms of their `lemmas`, which come from `find_lemmas`.
    """
    classes, class_count = _context_classes(plan, languages)
    words = [np.arange(language.size) for language in languages]
    contexts = [classes[side][languages[side].ids] for side in (0, 1)]

    def cosines(groups: Sequence[Ints], window: Window) -> Floats:
        def vectors(side: int) -> sparse.csr_array:
            ids = languages[side].ids
            shape = languages[side].size, class_count
            counts = count_window(groups[side][ids], contexts[side], shape, window)
            return associations(counts, minimum=_MIN_INFORMATION)

        x, z = for_both_languages(vectors)
        keys = np.ravel_multi_index((groups[0][plan.row], groups[1][plan.col]), plan.shape)
        distinct, places = np.unique(keys, return_inverse=True)
        return pair_products(x, z, *np.unravel_index(distinct, plan.shape))[places]

    yield cosines(words, _SENTENCE)
    yield cosines(words, _NEAR)
    yield cosines(lemmas, _NEAR)


def find_lemmas(language: ClosedVocabularyText) -> Ints:
    """Returns, for each word, the commonest word that seems to be a form of it, or itself."""
    lemmas = np.arange(language.size)
    related = related_forms(language.forms, np.flatnonzero(~language.is_punctuation)).tocoo()
    np.minimum.at(lemmas, related.row, related.col)
    return lemmas


def _context_classes(
    plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText]
) -> tuple[list[Ids], int]:
    """Returns a class for each word of both languages, and the number of classes.

    Stems that translate each other share a class. BOUNDARY keeps its id, and a word without a sure
    translation gets the first number that is no class.
    """
    stems = [language.stems(_STEM_LETTERS) for language in languages]
    shape = stems[0].max() + 1, stems[1].max() + 1
    joint = sparse.csr_array((plan.data, (stems[0][plan.row], stems[1][plan.col])), shape)
    best = joint.argmax(axis=1)
    chance = np.sqrt(joint.sum(axis=1) * joint.sum(axis=0)[best])
    sure = np.flatnonzero(joint.max(axis=1).toarray() > _MIN_CERTAINTY * chance)
    translations, numbers = np.unique(best[sure], return_inverse=True)
    count = 1 + len(translations)
    first, second = (np.full(size, count, np.int32) for size in shape)
    first[sure], second[translations] = 1 + numbers, np.arange(1, count)
    classes = [first[stems[0]], second[stems[1]]]
    for of_words in classes:
        of_words[BOUNDARY] = BOUNDARY
    return classes, count

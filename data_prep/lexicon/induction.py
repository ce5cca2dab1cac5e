"""Lexicon induction from end to end: a rough matching, its refinement, and phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import UNRELIABLE, Notices
from data_prep.common.options import LexiconOptions
from data_prep.lexicon import cooccurrence
from data_prep.lexicon.bilingual_data import BONUS, between_stems, favour_dense, seed_pairs
from data_prep.lexicon.fasttext_vectors import procrustes
from data_prep.lexicon.phrases import PhraseTable, phrase_tables
from data_prep.lexicon.refinement import refine
from data_prep.lexicon.similarity import csls, mutual_pairs, transport_plan, unit
from data_prep.lexicon.vecmap import identical_strings, vecmap
from data_prep.lexicon.words import LanguageData, Stems, Words, richer_language

_MAX_SCORED_WORDS = 4000  # Rarer ones go by their nearest neighbour.
_MIN_IDENTICAL_WORDS = 30
_MIN_AGREEMENT = 0.2


@dataclass(frozen=True)
class Induced:
    """In the matrices, rows are the first language's stems and columns the second's."""

    languages: list[LanguageData]
    scores: Floats  # the higher, the better a translation
    plan: Floats  # see `transport_plan`
    phrase_tables: list[PhraseTable]  # by source language

    def reversed(self) -> "Induced":
        return Induced(self.languages[::-1], self.scores.T, self.plan.T, self.phrase_tables[::-1])


class _RoughMatching(NamedTuple):
    languages: list[LanguageData]
    scores: Floats  # CSLS


def induce(
    words: list[Words],
    vectors: Sequence[Floats],
    options: LexiconOptions,
    notices: Notices,
    given: sparse.csr_array,
) -> Induced:
    """`vectors` holds each language's monolingual word vectors; `given` is `Given.matrix`."""
    match = _match_by_cooccurrence if options.method == "cooccurrence" else _match_by_vecmap
    languages, scores = match(words, vectors, options, notices, given)
    first_counts, second_counts = (language.stems.counts for language in languages)
    entries = sparse.csr_array(between_stems(given, languages[0].stems, languages[1].stems))
    scores = favour_dense(scores, entries, (first_counts, second_counts))
    plan = transport_plan(
        scores, first_counts, second_counts, options.temperature, options.unmatched
    )
    rough = Induced(languages, scores, plan, phrase_tables=[{}, {}])
    # The richer language's contexts are the ones translated, so that its forms pool their counts.
    if richer_language(*words) == 0:
        return _refined_with_phrases(rough, options, given)
    return _refined_with_phrases(rough.reversed(), options, given.T.tocsr()).reversed()


def _refined_with_phrases(
    rough: Induced, options: LexiconOptions, given: sparse.csr_array
) -> Induced:
    languages, scores, plan, tables = rough.languages, rough.scores, rough.plan, rough.phrase_tables
    if options.refinements:
        languages, plan = refine(languages, plan, options, given)
        scores = plan[:-1, :-1]
    if options.phrases:
        tables = phrase_tables(languages, plan, options)
    return Induced(languages, scores, plan, tables)


def _match_by_cooccurrence(
    words: list[Words],
    vectors: Sequence[Floats],
    options: LexiconOptions,
    notices: Notices,
    given: sparse.csr_array,
) -> _RoughMatching:
    richer = richer_language(*words)
    stems = [
        Stems.commonest(words[index], options.stem if index == richer else 0, options.size)
        for index in (0, 1)
    ]
    given_stems = between_stems(given, *stems)
    matching = cooccurrence.match(words, stems, options.window, options.spelling, given_stems)
    stability = f"{matching.stability:.0%} of its word pairs are found again from a tenth of them"
    notices.info.append(f"The initial lexicon is seeded by {matching.seed}; {stability}")
    if matching.stability < cooccurrence.MIN_STABILITY:
        notices.caveats.append(
            f"{UNRELIABLE} (only {stability}), so expect wrong words: give more text, "
            "on the same topics in both languages, or try another lexicon.stem"
        )
    x, z = vectors
    pairs = mutual_pairs(matching.scores)
    rotation = procrustes(
        x[stems[0].commonest_word[pairs.rows]], z[stems[1].commonest_word[pairs.columns]]
    )
    languages = [
        LanguageData(words[0], stems[0], x @ rotation),
        LanguageData(words[1], stems[1], z),
    ]
    return _RoughMatching(languages, matching.scores)


def _match_by_vecmap(
    words: list[Words],
    vectors: Sequence[Floats],
    options: LexiconOptions,
    notices: Notices,
    given: sparse.csr_array,
) -> _RoughMatching:
    with_vector = [np.flatnonzero(matrix.any(axis=1)) for matrix in vectors]
    given_with_vector = given[with_vector[0]][:, with_vector[1]]
    seed = None
    if len((pairs := seed_pairs(given_with_vector)).rows):
        seed = pairs
    elif options.method == "vecmap_identical":
        seed = identical_strings(*([words[i].forms[w] for w in with_vector[i]] for i in (0, 1)))
    size = min(options.size, words[0].known, words[1].known)
    x, z = vectors[0][with_vector[0]], vectors[1][with_vector[1]]
    mapped = vecmap(x, z, size, seed, BONUS * given_with_vector)

    languages = []
    for index in (0, 1):
        all_mapped = np.zeros_like(vectors[index])
        all_mapped[with_vector[index]] = unit(mapped[index])
        stems = Stems.commonest(words[index], 0, min(size, _MAX_SCORED_WORDS))
        languages.append(LanguageData(words[index], stems, all_mapped))
    x, z = (language.vectors[: len(language.stems.names)] for language in languages)
    scores = csls(x @ z.T + BONUS * between_stems(given, languages[0].stems, languages[1].stems))
    _check_identical_words(languages, scores.argmax(axis=1), notices)
    return _RoughMatching(languages, scores)


def _check_identical_words(languages: Sequence[LanguageData], best: Ints, notices: Notices) -> None:
    """Words spelled alike are mostly names and loans, which a working mapping pairs up."""
    first, second = (language.stems.names for language in languages)
    shared = set(first) & set(second)
    is_paired = [second[best[row]] == word for row, word in enumerate(first) if word in shared]
    if len(is_paired) < _MIN_IDENTICAL_WORDS:
        return
    share = f"{np.mean(is_paired):.0%} of the {len(is_paired)} words that both languages have"
    notices.info.append(f"VecMap pairs up {share}")
    if np.mean(is_paired) < _MIN_AGREEMENT:
        notices.caveats.append(
            f"{UNRELIABLE} (VecMap pairs up only {share}), so expect wrong words: "
            "give more text, or try a smaller lexicon.size or lexicon.method=cooccurrence"
        )

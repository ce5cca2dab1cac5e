"""Induces a lexicon from two monolingual texts: a first matching, its refinement, and phrases.

This serves every `lexicon.method` except `teacher`, whose lexicon is built in `contexts/`.
"""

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
from data_prep.lexicon.phrases import PhraseTable, phrase_tables
from data_prep.lexicon.refinement import refine
from data_prep.lexicon.self_learning import report_stability
from data_prep.lexicon.similarity import csls, mutual_pairs, procrustes, unit
from data_prep.lexicon.transport import transport_plan
from data_prep.lexicon.vecmap import identical_strings, vecmap
from data_prep.lexicon.words import LanguageData, Stems, Words, richer_language

# After VecMap, this many words enter the transport plan, whose memory grows with their square.
# Rarer words are translated by their nearest neighbour.
_MAX_SCORED_WORDS = 4000
# VecMap has failed if it translates less than this share of identically spelled words as
# themselves. With fewer such words than the minimum, the share is too noisy to judge by.
_MIN_IDENTICAL_SHARE = 0.2
_MIN_IDENTICAL_WORDS = 30


@dataclass(frozen=True)
class Induced:
    """An induced lexicon. Rows are the first language's stems, and columns the second's."""

    languages: list[LanguageData]
    scores: Floats  # A higher score means a better translation.
    plan: Floats  # How often each two stems translate each other; see `transport_plan`.
    phrase_tables: list[PhraseTable]  # One for each source language.

    def reversed(self) -> "Induced":
        """Returns the same lexicon with the two languages swapped."""
        return Induced(self.languages[::-1], self.scores.T, self.plan.T, self.phrase_tables[::-1])


class _FirstMatching(NamedTuple):
    """What either method finds before refinement. Both matrices are [stems, stems]."""

    languages: list[LanguageData]
    scores: Floats  # CSLS.
    known_stem_pairs: Floats  # The weights from the bilingual data.


def induce(
    words: list[Words],
    vectors: Sequence[Floats],
    options: LexiconOptions,
    notices: Notices,
    known_pairs: sparse.csr_array,
) -> Induced:
    """Induces a lexicon by the method in `options`, and reports its reliability to `notices`.

    `words` and `vectors` have an item for each language. The vectors are [words, width], each in
    its language's own space. `known_pairs` comes from `BilingualData.matrix`, and may be empty.
    """
    match = _match_by_cooccurrence if options.method == "cooccurrence" else _match_by_vecmap
    languages, scores, known_stem_pairs = match(words, vectors, options, notices, known_pairs)
    counts = languages[0].stems.counts, languages[1].stems.counts
    scores = favour_dense(scores, sparse.csr_array(known_stem_pairs), counts)
    plan = transport_plan(scores, *counts, options.temperature, options.unmatched)
    rough = Induced(languages, scores, plan, phrase_tables=[{}, {}])
    # Refinement translates the first language's contexts. That should be the language with more
    # word forms, so that forms with the same translation pool their counts.
    if richer_language(*words) == 0:
        return _refine_and_add_phrases(rough, options, known_pairs)
    return _refine_and_add_phrases(rough.reversed(), options, known_pairs.T.tocsr()).reversed()


def _refine_and_add_phrases(
    rough: Induced, options: LexiconOptions, known_pairs: sparse.csr_array
) -> Induced:
    """Runs whichever of refinement and phrase matching `options` asks for."""
    languages, scores, plan, tables = rough.languages, rough.scores, rough.plan, rough.phrase_tables
    if options.refinements:
        languages, plan = refine(languages, plan, options, known_pairs)
        scores = plan[:-1, :-1]
    if options.phrases:
        tables = phrase_tables(languages, plan, options)
    return Induced(languages, scores, plan, tables)


def _match_by_cooccurrence(
    words: list[Words],
    vectors: Sequence[Floats],
    options: LexiconOptions,
    notices: Notices,
    known_pairs: sparse.csr_array,
) -> _FirstMatching:
    """Matches stems by their contexts, and rotates the word vectors together by the result.

    Only the language with more word forms is cut into stems.
    """
    richer = richer_language(*words)
    stems = [
        Stems.commonest(words[index], options.stem if index == richer else 0, options.size)
        for index in (0, 1)
    ]
    known_stem_pairs = between_stems(known_pairs, *stems)
    matching = cooccurrence.match(words, stems, options.window, options.spelling, known_stem_pairs)
    tokens = min(len(language.lines.ids) for language in words)
    other_remedy = ", or try another lexicon.stem"
    report_stability(matching.stability, matching.seed, tokens, notices, other_remedy)

    x, z = vectors
    pairs = mutual_pairs(matching.scores)
    rotation = procrustes(
        x[stems[0].commonest_word[pairs.rows]], z[stems[1].commonest_word[pairs.columns]]
    )
    languages = [
        LanguageData(words[0], stems[0], x @ rotation),
        LanguageData(words[1], stems[1], z),
    ]
    return _FirstMatching(languages, matching.scores, known_stem_pairs)


def _match_by_vecmap(
    words: list[Words],
    vectors: Sequence[Floats],
    options: LexiconOptions,
    notices: Notices,
    known_pairs: sparse.csr_array,
) -> _FirstMatching:
    """Maps the word vectors together with VecMap, and matches words by their mapped vectors.

    A word that a user's vector file lacks has a vector of zeros, and takes no part in the mapping.
    """
    with_vector = [np.flatnonzero(matrix.any(axis=1)) for matrix in vectors]
    known_with_vector = known_pairs[with_vector[0]][:, with_vector[1]]
    known_seed, seed = seed_pairs(known_with_vector), None
    if len(known_seed.rows):
        seed = known_seed
    elif options.method == "vecmap_identical":
        first, second = ([words[i].forms[word] for word in with_vector[i]] for i in (0, 1))
        seed = identical_strings(first, second)
    size = min(options.size, words[0].known, words[1].known)
    x, z = vectors[0][with_vector[0]], vectors[1][with_vector[1]]
    mapped = vecmap(x, z, size, seed, BONUS * known_with_vector)

    languages = []
    for index in (0, 1):
        all_mapped = np.zeros_like(vectors[index])
        all_mapped[with_vector[index]] = unit(mapped[index])
        stems = Stems.commonest(words[index], 0, min(size, _MAX_SCORED_WORDS))
        languages.append(LanguageData(words[index], stems, all_mapped))
    x, z = (language.vectors[: len(language.stems.names)] for language in languages)
    known_stem_pairs = between_stems(known_pairs, languages[0].stems, languages[1].stems)
    scores = csls(x @ z.T + BONUS * known_stem_pairs)
    _check_identical_words(languages, scores.argmax(axis=1), notices)
    return _FirstMatching(languages, scores, known_stem_pairs)


def _check_identical_words(languages: Sequence[LanguageData], best: Ints, notices: Notices) -> None:
    """Reports how many identically spelled words the mapping translates as themselves.

    Such words are mostly names and loan words, so a mapping that works pairs them up. `best` is
    the best translation of each word of the first language.
    """
    first, second = (language.stems.names for language in languages)
    shared = set(first) & set(second)
    is_paired = [second[best[row]] == word for row, word in enumerate(first) if word in shared]
    if len(is_paired) < _MIN_IDENTICAL_WORDS:
        return
    share = np.mean(is_paired)
    finding = f"{share:.0%} of the {len(is_paired)} words that occur in both texts as themselves"
    notices.info.append(
        f"VecMap translates {finding} (under {_MIN_IDENTICAL_SHARE:.0%} means that it failed)"
    )
    if share < _MIN_IDENTICAL_SHARE:
        notices.caveats.append(
            f"{UNRELIABLE} (VecMap translates only {finding}), so expect wrong words: "
            "give more text, or try a smaller lexicon.size or lexicon.method=cooccurrence"
        )

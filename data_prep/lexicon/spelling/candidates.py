"""Collects the possible translations of words from everything that is known in one direction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.lexicon.paradigms import EndingModel
from data_prep.lexicon.spelling.alphabet import UNKNOWN_CODE, WIDTH, Alphabet, Spellings
from data_prep.lexicon.spelling.contexts import EntryContexts
from data_prep.lexicon.spelling.language import Language
from data_prep.lexicon.spelling.letter_model import LetterModel
from data_prep.lexicon.spelling.letter_search import attested_spellings, free_spellings
from data_prep.lexicon.spelling.text import SPLIT, is_word
from data_prep.vocabulary.respeller import is_letters

UNATTESTED = -1  # The entry of a form that the text lacks.

# More candidates of either kind rarely win, and each takes time to score.
_FREE_SPELLINGS = 4
_ATTESTED_SPELLINGS = 6
_MIN_REVERSE_PROBABILITY = 0.1  # A word that translates back this likely becomes a candidate.
# A phrase around a word's translation becomes a candidate if it has this surplus, and makes up
# this share of that translation's uses. Lower limits add many wrong phrases.
_MIN_SURPLUS, _MIN_PHRASE_SHARE = 1.0, 0.03


@dataclass(frozen=True)
class Evidence:
    """All that is known for translating from `source` to `target`."""

    alphabet: Alphabet
    source: Language
    target: Language
    letters: LetterModel
    reverse_letters: LetterModel
    endings: EndingModel
    source_contexts: EntryContexts
    target_contexts: EntryContexts
    dictionary: sparse.csr_array  # [source entries, target entries]: 1 for the user's word pairs
    # These three come from the round before.
    reverse: sparse.csr_array  # [source entries, target entries]: P(source | target)
    # The logarithm of how much rarer each phrase's word-by-word translation is than the phrase.
    missing_phrases: Floats  # of the source language
    surplus_phrases: Floats  # of the target language
    transliteration: dict[int, str]  # For `str.translate`. It is empty within one script.


@dataclass(frozen=True)
class Candidates:
    """Some sources and their unscored candidates, which are grouped by source."""

    sources: list[str]
    source_entries: Ints  # UNATTESTED for a word that the source text lacks
    source_spellings: Spellings
    is_name: Bools
    regular: list[str]  # each source's likeliest respelling
    rows: Ints  # This and the rest have one item for each candidate.
    targets: list[str]
    entries: Ints
    is_kept: Bools  # whether the candidate leaves the word as it is
    is_regular: Bools


def collect_candidates(evidence: Evidence, forms: Sequence[str], is_name: Bools) -> Candidates:
    """Returns the candidates of words and phrases. Other tokens have only themselves."""
    source, target, alphabet = evidence.source, evidence.target, evidence.alphabet
    source_entries = np.array([source.id_of.get(form, UNATTESTED) for form in forms], np.int64)
    spellings = alphabet.encode(forms)
    is_spelled = (spellings.codes != UNKNOWN_CODE).all(axis=1)
    free = free_spellings(evidence.letters, spellings, _FREE_SPELLINGS)
    respellings = alphabet.decode(free.reshape(-1, WIDTH))
    attested = attested_spellings(evidence.letters, spellings, target.trie, _ATTESTED_SPELLINGS)
    listed = _listed_candidates(evidence, source_entries, attested)

    regular_forms, sizes, targets, is_kept, is_regular = [], [], [], [], []
    for row, form in enumerate(forms):
        kept = regular = form.translate(evidence.transliteration) or form
        if source_entries[row] >= source.word_count:
            kept = regular = SPLIT
            found = [SPLIT, *(target.forms[entry] for entry in listed[row])]
        elif is_word(form) and is_spelled[row]:
            own = respellings[row * _FREE_SPELLINGS : (row + 1) * _FREE_SPELLINGS]
            own = [spelling for spelling in own if is_letters(spelling)] or [kept]
            regular = own[0]
            found = [kept, *own, *(target.forms[entry] for entry in listed[row])]
        else:
            kept = regular = form
            found = [form]
        found = list(dict.fromkeys(found))
        regular_forms.append(regular)
        sizes.append(len(found))
        targets += found
        is_kept += [candidate == kept for candidate in found]
        is_regular += [candidate == regular for candidate in found]
    return Candidates(
        sources=list(forms),
        source_entries=source_entries,
        source_spellings=spellings,
        is_name=is_name,
        regular=regular_forms,
        rows=np.repeat(np.arange(len(forms)), sizes),
        targets=targets,
        entries=np.array([target.id_of.get(form, UNATTESTED) for form in targets], np.int64),
        is_kept=np.array(is_kept),
        is_regular=np.array(is_regular),
    )


def _listed_candidates(evidence: Evidence, sources: Ints, attested: Ints) -> list[list[int]]:
    """Returns the target entries that spelling, context, the other direction or the user give."""
    neighbours = np.where(sources[:, None] >= 0, evidence.source_contexts.neighbours[sources], -1)
    listed = [[e for e in row if e >= 0] for row in np.hstack([attested, neighbours]).tolist()]
    for matrix in evidence.reverse, evidence.dictionary:
        links = matrix[np.maximum(sources, 0)].tocoo()
        is_likely = (links.data >= _MIN_REVERSE_PROBABILITY) & (sources[links.row] >= 0)
        for row, entry in zip(links.row[is_likely], links.col[is_likely].tolist(), strict=True):
            listed[row].append(entry)
    # A word may also become its own translation with a neighbour that the source does not have.
    target = evidence.target
    is_surplus = np.flatnonzero(evidence.surplus_phrases > _MIN_SURPLUS)
    for words in target.phrases[is_surplus].T:
        shares = target.counts[target.word_count + is_surplus] / target.counts[words]
        links = evidence.reverse[:, words][np.maximum(sources, 0)].tocoo()
        is_likely = (links.data * shares[links.col] > _MIN_PHRASE_SHARE) & (sources[links.row] >= 0)
        for row, phrase in zip(links.row[is_likely], is_surplus[links.col[is_likely]], strict=True):
            listed[row].append(target.word_count + phrase)
    return listed

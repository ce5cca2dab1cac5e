"""Describes each candidate by its spelling, its frequency, its contexts and its other uses."""

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.similarity import csls_score
from data_prep.lexicon.spelling.candidates import Candidates, Evidence
from data_prep.lexicon.spelling.letter_search import score_pairs
from data_prep.lexicon.spelling.text import SPLIT

Features = dict[str, Floats]  # Each array has an item for each candidate.

_UNRELATED = -7.0  # Spellings below this log probability all count as equally unrelated.
_RELIABLE_COUNT = 20  # The contexts of a word with this count are trusted by half.
_COMMON_COUNT = 100  # A word with this count is half common and half rare.
# Contexts and frequencies mislead if the two texts are on different topics. Their precision on the
# known word pairs shows this. These are its usual value, and that of texts on the same topics.
_USUAL_PRECISION, _HIGH_PRECISION = 0.75, 0.9
_MAX_TOO_COMMON = 2.0  # Beyond this log ratio, being commoner says little more for a candidate.


def describe(evidence: Evidence, candidates: Candidates) -> Features:
    """Returns the features that `ranking.py` weighs, and those by which it refuses candidates."""
    source, target, rows = evidence.source, evidence.target, candidates.rows
    sources, targets = candidates.source_entries[rows], candidates.entries
    source_counts = np.where(sources >= 0, source.counts[sources], 0)
    target_counts = np.where(targets >= 0, target.counts[targets], 0)
    expected = np.maximum(source_counts, 0.5) * target.tokens / source.tokens
    fewer = np.minimum(source_counts, target_counts)
    rarity = _COMMON_COUNT / (source_counts + _COMMON_COUNT)
    is_name, is_attested = candidates.is_name[rows], targets >= 0

    log_ratio = np.log((target_counts + 1) / (expected + 1))
    too_rare = np.clip(-log_ratio, 0, 8)
    doubt = rarity * max(_HIGH_PRECISION - evidence.source_contexts.precision, 0)

    endings = evidence.endings
    back = _look_up(evidence.reverse, sources, targets)  # P(source | target)
    features = _spelling_features(evidence, candidates)
    features |= _context_features(evidence, sources, targets, fewer / (fewer + _RELIABLE_COUNT))
    features |= {
        "rare_spelling": rarity * (features["spelling"] + features.pop("reverse_spelling")),
        "rare_regular": rarity * candidates.is_regular,
        "rare_attested": rarity * is_attested,
        "kept_name": (candidates.is_kept & is_name).astype(float),
        "too_rare": too_rare,
        "too_common": np.clip(log_ratio, 0, _MAX_TOO_COMMON),
        "too_rare_in_doubt": doubt * too_rare,
        "unlike_in_doubt": doubt * (1 - features["similarity"]),
        "translates_elsewhere": (evidence.reverse.sum(axis=0)[targets] - back) * is_attested,
        "in_dictionary": _look_up(evidence.dictionary, sources, targets),
        "ending": endings.information[
            endings.rows(candidates.sources)[rows], endings.columns(candidates.targets)
        ],
        "case_differs": is_attested & (target.is_capitalised[targets] != is_name),
    }
    is_split = np.array([form == SPLIT for form in candidates.targets])
    features = {name: np.where(is_split, 0, values) for name, values in features.items()}
    return features | _phrase_features(evidence, sources, targets, is_split)


def _spelling_features(evidence: Evidence, candidates: Candidates) -> Features:
    """Asks both letter models, and compares the candidate with the word's regular respelling."""
    rows, sources = candidates.rows, candidates.source_spellings
    numbers: dict[str, int] = {}
    columns = np.array([numbers.setdefault(form, len(numbers)) for form in candidates.targets])
    targets = evidence.alphabet.encode(list(numbers))
    forward = score_pairs(evidence.letters, sources, targets, rows, columns)
    order, backward = np.argsort(columns), np.zeros_like(forward)
    backward[order] = score_pairs(
        evidence.reverse_letters, targets, sources, columns[order], rows[order]
    )
    letters = sources.lengths[rows] + targets.lengths[columns] - 4

    # A form that the target text lacks should at least look like its words.
    fluency = evidence.target.fluency(targets)[columns]
    regular_fluency = np.zeros(len(candidates.sources))
    regular_fluency[rows[candidates.is_regular]] = fluency[candidates.is_regular]
    fluency = np.clip(fluency - regular_fluency[rows], -10, 10)

    pairs = zip(candidates.regular, candidates.sources, strict=True)
    regular = np.array([_letters_of(form or phrase) for form, phrase in pairs], object)[rows]
    plain = np.array([_letters_of(form) for form in numbers], object)[columns]
    return {
        "spelling": np.maximum(forward, _UNRELATED),
        "reverse_spelling": np.maximum(backward, _UNRELATED),
        "spelling_per_letter": (forward + backward) / np.maximum(letters, 1),
        "fluency_if_unattested": fluency * (candidates.entries < 0),
        "similarity": cpdist(regular, plain, scorer=Levenshtein.normalized_similarity),
    }


def _letters_of(form: str) -> str:
    return form if form.isalpha() else "".join(filter(str.isalpha, form))


def _context_features(
    evidence: Evidence, sources: Ints, targets: Ints, reliability: Floats
) -> Features:
    """Compares the pair's contexts with those of each word's nearest neighbours.

    A gap is how far the pair's CSLS is behind that of the word's best partner.
    """
    own, other = evidence.source_contexts, evidence.target_contexts
    cosines = np.maximum(own.similarity.between(sources, targets), 0)
    hubness = own.hubness[sources], other.hubness[targets]
    csls = csls_score(cosines, *hubness)
    return {
        "reliability": reliability,
        "context": np.log(2 * cosines / (sum(hubness) + 0.01) + 0.1) * (reliability > 0),
        "context_lead": csls * reliability,
        "context_lead_if_precise": csls * reliability * (own.precision - _USUAL_PRECISION),
        "source_gap": np.maximum(own.best[sources] - csls, 0) * reliability,
        "target_gap": np.maximum(other.best[targets] - csls, 0) * reliability,
    }


def _phrase_features(
    evidence: Evidence, sources: Ints, targets: Ints, is_split: Floats
) -> Features:
    """Asks whether translating word by word would explain how common each phrase is."""
    source, target = evidence.source, evidence.target
    from_phrase, to_phrase = sources >= source.word_count, targets >= target.word_count
    missing = np.append(evidence.missing_phrases, 0)[np.maximum(sources - source.word_count, -1)]
    surplus = np.append(evidence.surplus_phrases, 0)[np.maximum(targets - target.word_count, -1)]
    has_translation = np.zeros(len(sources))
    longer = np.flatnonzero(to_phrase & ~from_phrase)
    if len(longer):
        for words in target.phrases[targets[longer] - target.word_count].T:
            known = _look_up(evidence.reverse, sources[longer], words)
            has_translation[longer] = np.maximum(has_translation[longer], known)
    return {
        "to_phrase": to_phrase,
        "split": is_split,
        "unexplained_phrase": surplus - missing * is_split,
        "phrase_has_translation": has_translation,
    }


def _look_up(matrix: sparse.csr_array, rows: Ints, columns: Ints) -> Floats:
    """Returns the cell at each row and column, or 0 where either is negative."""
    return matrix[np.maximum(rows, 0), np.maximum(columns, 0)] * ((rows >= 0) & (columns >= 0))

"""Turns the candidates' features into probabilities, and refuses changes without evidence."""

from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.lexicon.spelling.candidates import Candidates
from data_prep.lexicon.spelling.features import Features

# A candidate's score is the sum of its features times these weights. They are the same for every
# pair of languages, and were tuned on the dev sets of Sorbian, Asturian and Aragonese.
WEIGHTS = {
    "spelling": 0.05,  # the letter model's log probability
    "rare_spelling": 0.2,  # That of both directions counts again, the rarer the word is.
    "rare_regular": 1.1,  # A rare word tends to take its likeliest respelling,
    "rare_attested": 2.2,  # or a form that the target text has.
    "similarity": 0.8,  # the share of letters in common with the likeliest respelling
    "ending": 0.08,  # the PMI of the two endings
    "fluency_if_unattested": 0.27,  # how much more like a target word it looks than that one
    "kept_name": 2.5,  # A name tends to stay as it is.
    "case_differs": -0.7,  # Only one of the two words usually has a capital.
    "too_rare": -1.05,  # the log of how much rarer the candidate is than the word
    "too_common": 0.7,  # and of how much commoner, which is what a usual word would be
    "context": 0.5,  # the log of how alike their contexts are, against their neighbours'
    "context_lead": 4.0,  # their CSLS,
    "context_lead_if_precise": 4.0,  # which counts for more if it finds the known word pairs
    "too_rare_in_doubt": 1.3,  # If it does not, a rare word's frequency says less,
    "unlike_in_doubt": -3.0,  # and its spelling more.
    "target_gap": -4.8,  # Another word's contexts fit the candidate better.
    "translates_elsewhere": -1.05,  # The other direction chose other words for the candidate.
    "to_phrase": -3.2,  # Two words need more evidence than one,
    "split": 3.0,  # and a phrase is mostly translated word by word,
    "unexplained_phrase": 0.45,  # unless single words do not account for its frequency.
}
_DICTIONARY_WEIGHT = 5.0  # The user's word pairs outweigh all but the strongest other evidence.
_MAX_CANDIDATES, _MIN_PROBABILITY = 6, 0.003  # Less likely candidates would hardly be drawn.

# Each of these limits trades true translations that are missed against false ones that are let in.
_MIN_RESPELLING = -6.5  # the log probability of a regular respelling
_MIN_NAME_RESPELLING = -4.5
_SURE_RESPELLING = -2.5  # A spelling this probable stands even if the words are used differently.
_MIN_SIMILARITY = 0.5  # of an irregular cognate, which also needs a fair context
_MIN_SIMILARITY_IF_TAKEN = 0.65
_SHORT_WORD = 4  # letters. Such a word is exempt from that, since one letter is much of it.
_MIN_SUPPORT = 0.3  # A phrase needs a word that translates back with this probability.
_MIN_CONTEXT_LEAD = 0.02  # the CSLS of a word with an unrelated spelling
_MIN_LEAD_IF_TAKEN = 0.05
_MAX_CONTEXT_GAP = 0.15
_SMALL_GAP = 0.05  # Contexts within this CSLS of the best are as good as the best.
_MIN_RELIABILITY = 0.2
_MAX_TOO_RARE = 1.0  # A rarer candidate cannot account for the uses of the word.
_MIN_CONTEXT = -0.3  # Below this, two words are used differently.
_TAKEN = 0.8  # A candidate is taken if it translates back to other words with this probability.


class Ranked(NamedTuple):
    """The likeliest candidates, by source and then the best first. Every source has one."""

    indices: Ints  # into the arrays of `Candidates`
    probabilities: Floats  # Those of one source sum to 1, or a little less.


def rank(candidates: Candidates, features: Features) -> Ranked:
    """Returns the likeliest candidates of each source, by a softmax over their scores."""
    scores = _DICTIONARY_WEIGHT * features["in_dictionary"]
    for name, weight in WEIGHTS.items():
        scores += weight * features[name]
    scores[~has_evidence(candidates, features)] = -np.inf
    rows = candidates.rows
    order = np.lexsort((-scores, rows))
    starts = np.searchsorted(rows, np.arange(len(candidates.sources)))
    odds = np.exp(scores[order] - scores[order][starts][rows])
    probabilities = odds / np.bincount(rows, odds)[rows]
    ranks = np.arange(len(rows)) - starts[rows]
    is_listed = (ranks < _MAX_CANDIDATES) & (probabilities >= _MIN_PROBABILITY)
    return Ranked(order[is_listed], probabilities[is_listed])


def has_evidence(candidates: Candidates, features: Features) -> Bools:
    """Returns whether each candidate may be chosen at all.

    A word can always be kept or regularly respelled. Anything else needs evidence: a probable
    spelling, the user's dictionary, or contexts that set it apart from its neighbours. Contexts can
    only respell a name, and never change a word that the other text uses in the same way.
    """
    rows, is_name = candidates.rows, candidates.is_name[candidates.rows]
    source_gap, target_gap = features["source_gap"], features["target_gap"]
    is_reliable = features["reliability"] >= _MIN_RELIABILITY
    is_taken = features["translates_elsewhere"] > _TAKEN

    is_respelling = features["spelling"] > np.where(is_name, _MIN_NAME_RESPELLING, _MIN_RESPELLING)
    is_unlike = (features["context"] < _MIN_CONTEXT) & is_reliable
    is_look_alike = is_taken & is_unlike & (features["spelling"] < _SURE_RESPELLING)
    is_long = candidates.source_spellings.lengths[rows] - 2 > _SHORT_WORD
    similarity = np.where(is_taken & is_long, _MIN_SIMILARITY_IF_TAKEN, _MIN_SIMILARITY)
    is_cognate = is_reliable & ~is_unlike & (features["similarity"] >= similarity)

    is_used_alike = is_respelling & is_reliable & (source_gap < _SMALL_GAP)
    is_common_enough = features["too_rare"] < _MAX_TOO_RARE
    is_used_alike &= is_common_enough & ~is_taken
    is_settled = np.bincount(rows, is_used_alike)[rows] > 0
    lead = np.where(is_taken, _MIN_LEAD_IF_TAKEN, _MIN_CONTEXT_LEAD)
    is_apart = (features["context_lead"] > lead) & (source_gap + target_gap / 2 < _MAX_CONTEXT_GAP)
    is_apart &= ~is_taken | (is_common_enough & (source_gap + target_gap < _SMALL_GAP))
    is_synonym = is_reliable & is_apart & ~is_settled & (features["case_differs"] == 0)

    is_extended = features["phrase_has_translation"] > _MIN_SUPPORT
    is_same_name = is_cognate & (features["context_lead"] > _MIN_LEAD_IF_TAKEN)
    is_same_name &= features["similarity"] >= _MIN_SIMILARITY_IF_TAKEN
    by_context = np.where(is_name, is_same_name, is_cognate | is_synonym | is_extended)
    is_always_allowed = candidates.is_kept | candidates.is_regular | (features["in_dictionary"] > 0)
    return is_always_allowed | (is_respelling & ~is_look_alike) | by_context

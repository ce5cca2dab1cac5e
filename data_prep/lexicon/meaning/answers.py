"""Finds the words for "yes" and "no".

Both stand alone at the start of a sentence, often after a question. "No" agrees with the clause
after it, which is negated or is a contrast, and it usually begins like a negation.
"""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Bools, Floats
from data_prep.lexicon.meaning.clauses import Clauses, excess
from data_prep.lexicon.meaning.negation import SURE, Negation

_MIN_USES, _MIN_YES_SHARE = 4, 0.3
_QUESTION_DISTANCES = (1, 2, 3)  # in clauses
_MIN_EVIDENCE = 12.0  # in G². A lower limit finds the words in smaller texts, and more wrong ones.


class Answers(NamedTuple):
    """The two words, each of which is empty if the text does not show it."""

    yes: str
    no: str


def find_answers(clauses: Clauses, negation: Negation, capitalised: Container[str]) -> Answers:
    """Returns the text's words for "yes" and "no". A `capitalised` word is never one."""
    forms, is_sure = clauses.forms, negation.odds > SURE
    openers = clauses.words[clauses.starts]
    is_alone = (clauses.lengths == 1) & ~np.roll(clauses.continues, 1)
    uses = np.bincount(openers[is_alone], minlength=len(forms))
    is_candidate = (uses >= _MIN_USES) & np.array([form not in capitalised for form in forms])

    def evidence(has_feature: Bools, is_counted: Bools) -> Floats:
        counted = np.bincount(openers[is_counted], minlength=len(forms))
        seen = np.bincount(openers[is_counted & has_feature], minlength=len(forms))
        return is_candidate * excess(seen, counted * seen.sum() / max(counted.sum(), 1))

    # The words after a question on its own line are mostly those of the narrator.
    follows_question = np.any(
        [np.roll(clauses.is_question, n) for n in _QUESTION_DISTANCES], axis=0
    )
    answers_question = evidence(follows_question, is_alone & clauses.opens_line)
    # Unlike "Well," and "Why,", an answer may be a whole statement.
    is_statement = is_alone & clauses.opens_line & ~clauses.continues & ~clauses.is_question
    replies = np.bincount(openers[is_statement & follows_question], minlength=len(forms))
    is_negative = clauses.containing(is_sure) | (openers == negation.conjunction)
    main = forms[negation.is_main.argmax()]
    is_alike = np.array([form[0] == main[0] for form in forms])
    for_no = evidence(np.roll(is_negative, -1), is_alone) + _MIN_EVIDENCE * (
        is_candidate & is_alike
    )
    for_no *= (is_alike | is_sure) * (1 + is_sure) * np.sqrt(1 + answers_question / _MIN_EVIDENCE)
    no = int(for_no.argmax())
    # "Yes" is one of the commonest words that stand alone.
    is_common = uses >= _MIN_YES_SHARE * uses[is_candidate].max(initial=0)
    for_yes = np.where(is_common & (replies >= _MIN_USES), answers_question, 0)
    for_yes[no] = 0
    yes = int(for_yes.argmax())
    return Answers(
        forms[yes] if for_yes[yes] > _MIN_EVIDENCE else "",
        forms[no] if for_no[no] > _MIN_EVIDENCE else "",
    )

"""Finds the lines of each text that are in the other text's language.

A small language's crawled text often holds much of its big relative. Such lines would attest
the relative's words, and so teach the model to leave them untranslated.
"""

import numpy as np

from data_prep.common.id_arrays import Bools, Ints
from data_prep.lexicon.spelling.text import Text, is_word

_WORDS = 3000  # Only words this common in either text vote, since rare ones tell the topic.
_MAX_VOTE = 2.5  # It bounds one word's log likelihood ratio, so that no word decides alone.
_MIN_LEAD = 3.0  # A lower lead drops more short foreign sentences, and more good ones.
_PASSES = 3


def find_foreign(text: Text, other: Text) -> Bools:
    """Returns whether each line's common words are clearly likelier in the other text."""
    other_counts = dict(zip(other.forms, other.counts.tolist(), strict=True))
    common = {form for form in [*text.forms[:_WORDS], *other.forms[:_WORDS]] if is_word(form)}
    is_voter = np.array([form in common for form in text.forms], bool) & ~text.is_capitalised
    there = np.array([other_counts.get(form, 0) for form in text.forms])
    there = there / max(other.counts.sum(), 1)
    floor = 1 / max(min(text.counts.sum(), other.counts.sum()), 1)
    is_foreign = np.zeros(len(text.offsets) - 1, bool)
    for _ in range(_PASSES):
        counts = _count(text, ~is_foreign)
        votes = np.log((there + floor) / (counts / max(counts.sum(), 1) + floor))
        votes = np.append(np.clip(votes, -_MAX_VOTE, _MAX_VOTE) * is_voter, 0)
        totals = np.append(0, np.cumsum(votes[np.maximum(text.ids, -1)]))
        is_foreign = np.diff(totals[text.offsets]) > _MIN_LEAD
    return is_foreign


def _count(text: Text, is_kept: Bools) -> Ints:
    """Returns how often each form occurs in the lines that are kept."""
    dropped = text.ids[np.repeat(~is_kept, np.diff(text.offsets))]
    return text.counts - np.bincount(dropped[dropped >= 0], minlength=len(text.forms))


def select_lines(text: Text, is_kept: Bools) -> Text:
    """Returns the text with only some lines. Its words are counted and numbered again."""
    if is_kept.all():
        return text
    counts, lengths = _count(text, is_kept), np.diff(text.offsets)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 0)]
    new_ids = np.full(len(counts) + 1, -1, np.int32)
    new_ids[order] = np.arange(len(order))
    return Text(
        [text.forms[word] for word in order],
        counts[order],
        new_ids[np.maximum(text.ids[np.repeat(is_kept, lengths)], -1)],
        np.append(0, np.cumsum(lengths[is_kept])),
        text.is_capitalised[order],
    )

"""Groups the inflected forms of a word, and learns which endings of two languages correspond.

An inflected language spreads a word's uses over many forms, each too rare to be compared alone. A
language that inflects by prefixes, or not at all, simply gets few related forms.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints

ENDING_LETTERS = 2  # This many last letters stand for a word's inflection.
_MIN_STEM, _MAX_ENDING = 3, 3  # A shorter stem or a longer ending joins unrelated words.
_MAX_FORMS = 40  # A stem with more forms than this is only a common beginning of words.
_TELLING_STEM = 5  # Only stems of this length show which endings alternate.
# Two endings alternate if this many stems take both. The shortest stems need more evidence.
_MIN_STEMS, _MIN_STEMS_IF_SHORTEST = 8, 32


def related_forms(forms: Sequence[str], words: Ints) -> sparse.csr_array:
    """Returns a [forms, forms] matrix with 1 where two different `words` seem to share a stem.

    They do if they differ only in two endings that many other stems take as well.
    """
    stem_ids: dict[str, int] = {}
    ending_ids: dict[str, int] = {}
    cuts = [
        (
            stem_ids.setdefault(form[:length], len(stem_ids)),
            ending_ids.setdefault(form[length:], len(ending_ids)),
            word,
            length,
        )
        for word, form in zip(words.tolist(), map(forms.__getitem__, words), strict=True)
        for length in range(max(_MIN_STEM, len(form) - _MAX_ENDING), len(form) + 1)
    ]
    stems, endings, owners, lengths = np.array(cuts, np.int64).reshape(-1, 4).T
    usable = np.flatnonzero(np.bincount(stems)[stems] < _MAX_FORMS)
    cells = usable, stems[usable]
    has_stem = sparse.csr_array((np.ones(len(usable), bool), cells), (len(cuts), len(stem_ids)))
    first, second = (has_stem @ has_stem.T).nonzero()
    initials = np.array([ord(ending[0]) if ending else 0 for ending in ending_ids], np.int64)
    is_longest_stem = initials[endings[first]] != initials[endings[second]]
    first, second = first[is_longest_stem], second[is_longest_stem]

    keys = endings[first] * len(ending_ids) + endings[second]
    alternations = np.unique(keys, return_inverse=True)[1]
    support = np.bincount(alternations, lengths[first] >= _TELLING_STEM)[alternations]
    needed = np.where(lengths[first] > _MIN_STEM, _MIN_STEMS, _MIN_STEMS_IF_SHORTEST)
    cells = owners[first[support >= needed]], owners[second[support >= needed]]
    return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(forms), len(forms)))


class EndingModel:
    """Tells how much likelier two endings are in a word and its translation than by chance."""

    def __init__(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Learns from each source word and the target word at the same position."""
        self._ids: tuple[dict[str, int], dict[str, int]] = {}, {}
        rows, columns = (
            [ids.setdefault(form[-ENDING_LETTERS:], len(ids)) for form in forms]
            for ids, forms in zip(self._ids, (sources, targets), strict=True)
        )
        # The last row and column are for unknown endings, which say nothing.
        counts = np.zeros([len(ids) + 1 for ids in self._ids], np.float32)
        np.add.at(counts, (rows, columns), 1)
        expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / max(len(rows), 1)
        self.information: Floats = np.log((counts + 0.1 * expected + 0.3) / (1.1 * expected + 0.3))

    def rows(self, sources: Sequence[str]) -> Ints:
        """Returns each source word's row of `information`, the pointwise mutual information."""
        return self._look_up(self._ids[0], sources)

    def columns(self, targets: Sequence[str]) -> Ints:
        """Returns each target word's column of `information`."""
        return self._look_up(self._ids[1], targets)

    @staticmethod
    def _look_up(ids: dict[str, int], forms: Sequence[str]) -> Ints:
        return np.array([ids.get(form[-ENDING_LETTERS:], -1) for form in forms], np.int64)

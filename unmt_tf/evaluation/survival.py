"""Counts how often names and numerals survive translation. BLEU hardly notices their loss."""

from collections.abc import Sequence

import regex

_WORD = regex.compile(r"\p{L}{2,}")
_NUMERAL = regex.compile(r"\p{Nd}+")


def survival(
    sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[str]
) -> dict[str, dict[str, int]]:
    """Returns two counts for "names", and the same two for "numerals".

    "sentences" counts the sentences that have such an item in both source and reference, and
    "kept" those whose hypothesis has all of them. A name is a capitalised word that neither the
    sources nor the references have in lower case.
    """
    words = {word for line in (*sources, *references) for word in _WORD.findall(line)}
    names = {word for word in words if word[0].isupper() and word.lower() not in words}
    counts = {kind: {"sentences": 0, "kept": 0} for kind in ("names", "numerals")}
    for lines in zip(sources, references, hypotheses, strict=True):
        items = {
            "names": [names.intersection(_WORD.findall(line)) for line in lines],
            "numerals": [set(_NUMERAL.findall(line)) for line in lines],
        }
        for kind, (in_source, in_reference, in_hypothesis) in items.items():
            if expected := in_source & in_reference:
                counts[kind]["sentences"] += 1
                if expected <= in_hypothesis:
                    counts[kind]["kept"] += 1
    return counts

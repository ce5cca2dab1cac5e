"""Learns a language's `Casing` from how its text writes each word, and what follows each mark."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

import numpy as np

from data_prep.common.id_arrays import Block
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.tokens import GLUE

_SENTENCE_ENDS = frozenset(".?!")
_COMMAS = frozenset([",", f"{GLUE},"])


def learn_casing(forms: Sequence[str], blocks: Iterable[Block], words: Container[str]) -> Casing:
    """Returns the casing of a text, with forms only for the lower-case `words`.

    `blocks` hold the text's lines, with each token as its index in `forms`.
    """
    continues = np.array([form[0].isalnum() or form in _COMMAS for form in forms])
    inside_sentence, after_symbol = np.zeros(len(forms), np.int64), Counter[int]()
    for ids, lengths in blocks:
        is_same_line = np.diff(np.repeat(np.arange(len(lengths)), lengths)) == 0
        before, tokens = ids[:-1][is_same_line].astype(np.int64), ids[1:][is_same_line]
        is_inside = continues[before]
        inside_sentence += np.bincount(tokens[is_inside], minlength=len(forms))
        pairs, counts = np.unique((before * len(forms) + tokens)[~is_inside], return_counts=True)
        after_symbol.update(dict(zip(pairs.tolist(), counts.tolist(), strict=True)))

    commonest: dict[str, str] = {}
    by_count = np.argsort(-inside_sentence, kind="stable")[: np.count_nonzero(inside_sentence)]
    for number in by_count.tolist():
        commonest.setdefault(forms[number].lower(), forms[number])
    # Each usually lower-case word after a symbol votes on whether that symbol is an opener.
    votes = Counter[str]()
    for pair, count in after_symbol.items():
        symbol, token = (forms[number] for number in divmod(pair, len(forms)))
        lower = token.lower()
        if token[0].isalpha() and lower != token.upper() and commonest.get(lower) == lower:
            votes[symbol] += count if token != lower else -count
    # A corpus of single sentences has no votes on sentence ends, so these default to openers.
    ends = {glue + end for end in _SENTENCE_ENDS for glue in ("", GLUE)}
    openers = {symbol for symbol, vote in votes.items() if vote > 0}
    return Casing(
        {lower: form for lower, form in commonest.items() if lower != form and lower in words},
        sorted(openers | (ends - votes.keys())),
    )

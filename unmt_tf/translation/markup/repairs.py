"""Corrects the faults of form that a model makes in a segment's translation.

A model may invent symbols or punctuation, reorder a list, or pad a heading. Each function takes the
output's tokens and the source's tokens, and returns the corrected output.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Container, Sequence

import regex

from data_prep.tokenization.segments import ends_sentence
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.symbols import PLACEHOLDERS
from unmt_tf.translation.markup.span_finder import SYMBOL
from unmt_tf.translation.markup.word_links import TokenLink, is_word

_HEADING_WORDS = 3  # A segment of at most this many words and no punctuation is a heading.
_FINAL_MARKS = regex.compile(rf"[\p{{Terminal_Punctuation}}…]+{GLUE}?$")
_NOT_PROSE = regex.compile(rf"{SYMBOL}|(?!['’])[\p{{Quotation_Mark}}\p{{Ps}}\p{{Pe}}]")


def in_source_order(output: list[str], source: Sequence[str], copied: Sequence[str]) -> list[str]:
    """Restores the order of protected spans, and of names and numbers that stood side by side.

    `copied` has the copied tokens in the source's order, spelled as in the output. If there are
    more of them than placeholder ids, the model could not tell them apart, so all keep their order.
    """
    if len(copied) > PLACEHOLDERS:
        return _reordered(output, copied)
    names = {token for token in copied if token[0].isupper() or token[0].isdigit()}
    for are_names, run in itertools.groupby(source, names.__contains__):
        if are_names:
            output = _reordered(output, list(run))
    return _reordered(output, [token for token in copied if PROTECTED in token])


def _reordered(output: list[str], tokens: Sequence[str]) -> list[str]:
    """Returns the output with the positions that `tokens` have in it refilled in their order."""
    if len(tokens) < 2:
        return output
    waiting, in_turn = Counter(tokens), iter(tokens)
    reordered = []
    for token in output:
        if waiting[token]:
            waiting[token] -= 1
            token = next(in_turn)
        reordered.append(token)
    return reordered


def without_new_symbols(output: Sequence[str], source: Sequence[str]) -> list[str]:
    """Removes the symbols, quotation marks and brackets that the model invented.

    Those of the source are hidden from the model, and are put back later.
    """
    kept, known = [], set(source)
    for token in output:
        if not (token.isalnum() or token in known):
            token = _NOT_PROSE.sub("", token)
            if not token.strip(f"{GLUE}'’"):  # A lone apostrophe would look like a quote.
                continue
        kept.append(token)
    return kept


def without_new_punctuation(output: list[str], source: Sequence[str]) -> list[str]:
    """Removes punctuation from each end of the output where the source has none.

    If the source has no punctuation at all, this also removes sentence ends inside the output, and
    from a heading every mark but a hyphen.
    """
    words = [position for position, token in enumerate(output) if is_word(token)]
    if not words:
        return output
    has_inverted_mark = output[0][0] in "¿¡" and source[-1].strip(GLUE) in ("?", "!")
    start = 0 if has_inverted_mark or not is_word(source[0]) else words[0]
    stop = words[-1] + 1 if is_word(source[-1]) else len(output)
    output = output[start:stop]
    if is_word(source[-1]) and output[-1] not in source:  # Subwords can attach a mark to a word.
        output[-1] = _FINAL_MARKS.sub("", output[-1])
    if not all(map(is_word, source)):
        return output
    is_heading = len(source) <= _HEADING_WORDS
    return [
        token
        for token in output
        if is_word(token) or token == f"{GLUE}-{GLUE}" or not (is_heading or ends_sentence(token))
    ]


def without_padding(
    output: list[str], source: Sequence[str], links: Callable[[], list[TokenLink]]
) -> list[str]:
    """Trims a heading's translation to the words that translate the source, if all are found.

    A model that has seen only sentences pads a heading, as in "The house of it" for "Das Haus".
    `links` returns the word links, and is called only if they are needed.
    """
    is_heading = len(source) <= _HEADING_WORDS and all(map(is_word, source))
    if not is_heading or len(output) < len(source) + 2:
        return output
    matches = [link.output for link in links() if link.is_certain]
    return output[min(matches) : max(matches) + 1] if len(matches) == len(source) else output


def with_final_mark(output: list[str], source: Sequence[str], known: Container[str]) -> list[str]:
    """Replaces a final full stop by the source's "?", "!" or ":" if the model lost that mark.

    This is done only if the mark is among the `known` tokens of the target language.
    """
    mark = source[-1]
    is_lost = mark.strip(GLUE) in ("?", "!", ":") and mark in known and mark not in output
    return [*output[:-1], mark] if is_lost and output[-1].strip(GLUE) == "." else output


def is_in_capitals(tokens: Sequence[str]) -> bool:
    """Returns whether the tokens are in all capitals. A single capital letter does not count."""
    letters = "".join(token for token in tokens if PROTECTED not in token)
    return letters.isupper() and sum(map(str.isupper, letters)) > 1

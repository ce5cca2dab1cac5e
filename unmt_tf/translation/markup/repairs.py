"""What no model may do to a segment: add symbols, reorder a list, lose capitals, add a stop."""

import itertools
from collections import Counter
from collections.abc import Callable, Container, Sequence

import regex

from data_prep.tokenization.segments import ends_sentence
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.symbols import PLACEHOLDERS
from unmt_tf.translation.markup.span_finder import SYMBOL
from unmt_tf.translation.markup.word_links import TokenLink, is_word

_HEADING_WORDS = 3  # So few need no comma in any language.
_FINAL_MARKS = regex.compile(rf"[\p{{Terminal_Punctuation}}…]+{GLUE}?$")
_NO_PROSE = regex.compile(rf"{SYMBOL}|(?!['’])[\p{{Quotation_Mark}}\p{{Ps}}\p{{Pe}}]")


def in_source_order(output: list[str], source: Sequence[str], copied: Sequence[str]) -> list[str]:
    """Restores the order of protected spans, and of names and numbers that stood side by side.

    `copied` has each copied token as the output has it. If the placeholders did not
    suffice to tell the tokens apart, they all keep their order.
    """
    if len(copied) > PLACEHOLDERS:
        return _reordered(output, copied)
    names = {token for token in copied if token[0].isupper() or token[0].isdigit()}
    for are_names, run in itertools.groupby(source, names.__contains__):
        if are_names:
            output = _reordered(output, list(run))
    return _reordered(output, [token for token in copied if PROTECTED in token])


def _reordered(output: list[str], tokens: Sequence[str]) -> list[str]:
    """The `tokens` keep their places in the output, but take them in turn."""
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
    """The source's symbols and pairs never reach the model, so any that it writes are its own."""
    kept, known = [], set(source)
    for token in output:
        if not (token.isalnum() or token in known):
            token = _NO_PROSE.sub("", token)
            if not token.strip(f"{GLUE}'’"):  # An apostrophe alone would be half a pair.
                continue
        kept.append(token)
    return kept


def without_new_punctuation(output: list[str], source: Sequence[str]) -> list[str]:
    """None at an end where the source has none, and no stop inside a source without any mark."""
    words = [position for position, token in enumerate(output) if is_word(token)]
    if not words:
        return output
    may_open = not is_word(source[0]) or source[-1].strip(GLUE) in ("?", "!")
    start = 0 if may_open and (output[0][0] in "¿¡" or not is_word(source[0])) else words[0]
    output = output[start : words[-1] + 1 if is_word(source[-1]) else None]
    if is_word(source[-1]) and output[-1] not in source:  # Subwords can join a stop to a word.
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
    """A model that has seen only sentences pads a heading: "The house of it" for "Das Haus"."""
    is_heading = len(source) <= _HEADING_WORDS and all(map(is_word, source))
    if not is_heading or len(output) < len(source) + 2:
        return output
    matches = [link.output for link in links() if link.is_certain]
    return output[min(matches) : max(matches) + 1] if len(matches) == len(source) else output


def with_final_mark(output: list[str], source: Sequence[str], known: Container[str]) -> list[str]:
    """A question or a label does not end in a full stop, if its mark is among the `known` words."""
    mark = source[-1]
    is_lost = mark.strip(GLUE) in ("?", "!", ":") and mark in known and mark not in output
    return [*output[:-1], mark] if is_lost and output[-1].strip(GLUE) == "." else output


def is_in_capitals(tokens: Sequence[str]) -> bool:
    """One letter is not enough to tell."""
    letters = "".join(token for token in tokens if PROTECTED not in token)
    return letters.isupper() and sum(map(str.isupper, letters)) > 1

"""Corrects the faults of form that a model makes in a segment's translation.

A model may invent symbols or punctuation, reorder a list, or pad a heading. Each function takes the
output's tokens, and returns them corrected.
"""

import itertools
from collections.abc import Callable, Sequence

import regex

from data_prep.tokenization.segments import ends_sentence
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.placeholders import Copy
from data_prep.vocabulary.symbols import PLACEHOLDERS
from unmt_tf.translation.markup.chunks import SYMBOL
from unmt_tf.translation.markup.word_links import TokenLink, is_word

_HEADING_WORDS = 3  # A segment of at most this many words and no punctuation is a heading.
_FINAL_MARKS = regex.compile(rf"[\p{{Terminal_Punctuation}}…]+{GLUE}?$")
_NOT_PROSE = regex.compile(rf"{SYMBOL}|(?!['’])[\p{{Quotation_Mark}}\p{{Ps}}\p{{Pe}}]")


def is_heading(source: Sequence[str]) -> bool:
    """Returns whether the tokens are a few words without punctuation."""
    return 0 < len(source) <= _HEADING_WORDS and all(map(is_word, source))


def in_source_order(output: list[str], text_of: Callable[[str], str]) -> list[str]:
    """Restores the order of copied tokens where it matters, and keeps numbers with their units.

    Protected spans keep their order, as do names and numbers that stood side by side. If there are
    more copies than placeholder ids, the model could not tell them apart, so all keep their order.
    A copy is known by its position in the source, since two copies can have the same text.
    `text_of` returns the text that a token stands for.
    """
    copies = sorted((token for token in output if isinstance(token, Copy)), key=_position)
    if len(copies) < 2:
        return output
    if len(copies) > PLACEHOLDERS:
        output = _reordered(output, copies)
    names = [
        copy for copy in copies if copy.is_unchanged and (copy[0].isupper() or copy[0].isdigit())
    ]
    # The difference between position and index is the same for all names of one row.
    for _, row in itertools.groupby(enumerate(names), lambda item: item[1].position - item[0]):
        output = _reordered(output, [copy for _, copy in row])
    output = _reordered(output, [copy for copy in copies if PROTECTED in copy])
    for number, unit in itertools.pairwise(copies):
        is_unit = unit.is_unchanged and unit.isalpha() and unit.position == number.position + 1
        if is_unit and text_of(number)[-1:].isdigit():
            output = [token for token in output if token is not unit]
            output.insert(1 + next(i for i, token in enumerate(output) if token is number), unit)
    return output


def _position(copy: Copy) -> int:
    return copy.position


def _reordered(output: list[str], copies: Sequence[Copy]) -> list[str]:
    """Returns the output with the places that `copies` have in it refilled in their order."""
    positions, in_turn = set(map(_position, copies)), iter(copies)
    return [
        next(in_turn) if isinstance(token, Copy) and token.position in positions else token
        for token in output
    ]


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
    words = list(itertools.compress(itertools.count(), map(is_word, output)))
    if not words:
        return output
    start = words[0] if is_word(source[0]) else 0
    stop = words[-1] + 1 if is_word(source[-1]) else len(output)
    output = output[start:stop]
    if not source[0].startswith(GLUE):  # The output would be attached to the segment before it.
        output[0] = output[0].removeprefix(GLUE)
    if is_word(source[-1]) and output[-1] not in source:  # Subwords can attach a mark to a word.
        output[-1] = _FINAL_MARKS.sub("", output[-1])
    if not all(map(is_word, source)):
        return output
    keeps_commas = not is_heading(source)
    return [
        token
        for token in output
        if is_word(token)
        or token == f"{GLUE}-{GLUE}"
        or (keeps_commas and not ends_sentence(token))
    ]


def without_padding(
    output: list[str], source: Sequence[str], link: Callable[[list[str]], list[TokenLink]]
) -> list[str]:
    """Trims a heading's translation to the first words that translate all of the source, if any.

    A model that has seen only sentences pads a heading, as in "The house of the house" for
    "Das Haus". `link` returns the links between the source and some output tokens.
    """
    if not is_heading(source) or len(output) < len(source) + 2:
        return output
    for stop in range(len(source), len(output) + 1):
        matches = [found.output for found in link(output[:stop]) if found.is_certain]
        if len(matches) == len(source):
            return output[min(matches) : stop]
    return output

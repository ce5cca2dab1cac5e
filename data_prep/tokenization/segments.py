"""Cutting a line into the short segments that a model trains on and translates."""

import math
from collections.abc import Iterator

import regex

from data_prep.tokenization.tokens import GLUE

SENTENCE_END = r"[\p{Sentence_Terminal};:…；]"
CLAUSE_END = r"[,，、،–—]"
_SENTENCE_END, _CLAUSE_END = map(regex.compile, (SENTENCE_END, CLAUSE_END))
TOO_SHORT = 3  # tokens; so few stay with what follows
# A stop after these ends no sentence: initials, ordinals, and words with no vowel such as "Mr".
ABBREVIATION = regex.compile(r"(?i)[\p{Lu}\p{Ll}\p{Lt}]|\p{Nd}\p{Nd}?|[bcdfghjklmnpqrstvwxz]{2,4}")


def ends_sentence(token: str) -> bool:
    return bool(_SENTENCE_END.fullmatch(token.strip(GLUE)))


def segments(tokens: list[str], max_tokens: int, too_short: int = TOO_SHORT) -> Iterator[list[str]]:
    """Cuts at sentence ends, and a sentence of over `max_tokens` at clause ends too.

    A segment with no such end comes out whole, however long: see `equal_parts`.
    """
    for sentence in _cut_after(tokens, _SENTENCE_END, too_short):
        if len(sentence) <= max_tokens:
            yield sentence
            continue
        joined: list[str] = []
        for clause in _cut_after(sentence, _CLAUSE_END, TOO_SHORT):
            if joined and len(joined) + len(clause) > max_tokens:
                yield joined
                joined = []
            joined += clause
        yield joined


def equal_parts(segment: list[str], max_tokens: int) -> Iterator[list[str]]:
    """The last resort: cuts anywhere, so that no part is over `max_tokens`."""
    parts = math.ceil(len(segment) / max_tokens)
    for part in range(parts):
        yield segment[part * len(segment) // parts : (part + 1) * len(segment) // parts]


def _cut_after(tokens: list[str], mark: regex.Pattern[str], too_short: int) -> Iterator[list[str]]:
    """Cuts after each `mark`, and after the closing quotes and brackets that follow it."""
    start = 0
    cut_is_due = False
    for index, token in enumerate(tokens):
        if not cut_is_due and token.isalnum():  # Most tokens need no more thought.
            continue
        is_word = token.strip(GLUE)[:1].isalnum()
        is_closing = not is_word and (token.startswith(GLUE) or token == "»")
        if cut_is_due and not is_closing:
            if index - start > too_short:
                yield tokens[start:index]
                start = index
            cut_is_due = False
        if not is_word and mark.fullmatch(token.strip(GLUE)):
            is_stop = index > 0 and token == f"{GLUE}."
            cut_is_due = not (is_stop and ABBREVIATION.fullmatch(tokens[index - 1].strip(GLUE)))
        if token.endswith(f".{GLUE}"):
            cut_is_due = False  # As the stop in "example.org".
    if start < len(tokens):
        yield tokens[start:]

"""Cuts a line into segments: the sentences or clauses that a model trains on and translates."""

import math
from collections.abc import Iterator

import regex

from data_prep.tokenization.tokens import GLUE

SENTENCE_END = r"[\p{Sentence_Terminal};:…；]"
CLAUSE_END = r"[,，、،–—]"
_SENTENCE_END, _CLAUSE_END = map(regex.compile, (SENTENCE_END, CLAUSE_END))
TOO_SHORT = 3  # A segment of at most this many tokens is joined to the next one.
# A full stop does not end a sentence after an initial, an ordinal or a word with no vowel ("Mr").
ABBREVIATION = regex.compile(r"(?i)[\p{Lu}\p{Ll}\p{Lt}]|\p{Nd}\p{Nd}?|[bcdfghjklmnpqrstvwxz]{2,4}")


def ends_sentence(token: str) -> bool:
    """Returns whether the token is a mark that can end a sentence, including ";" and ":"."""
    return bool(_SENTENCE_END.fullmatch(token.strip(GLUE)))


def segments(tokens: list[str], max_tokens: int, too_short: int = TOO_SHORT) -> Iterator[list[str]]:
    """Yields a line's sentences, cutting those of over `max_tokens` tokens at clause ends.

    A sentence of at most `too_short` tokens is joined to the next. A clause is never cut, so a
    segment can still be too long. `equal_parts` cuts those.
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
    """Yields the fewest parts of about equal length that each have at most `max_tokens` tokens."""
    parts = math.ceil(len(segment) / max_tokens)
    for part in range(parts):
        yield segment[part * len(segment) // parts : (part + 1) * len(segment) // parts]


def _cut_after(tokens: list[str], mark: regex.Pattern[str], too_short: int) -> Iterator[list[str]]:
    """Yields parts that each end in `mark` and any closing quotation marks or brackets after it."""
    start = 0
    cut_is_due = False
    for index, token in enumerate(tokens):
        if not cut_is_due and token.isalnum():  # This shortcut is only for speed.
            continue
        is_word = token.strip(GLUE)[:1].isalnum()
        is_closing = not is_word and (token.startswith(GLUE) or token == "»")
        if cut_is_due and not is_closing:
            if index - start > too_short:
                yield tokens[start:index]
                start = index
            cut_is_due = False
        if not is_word and mark.fullmatch(token.strip(GLUE)):
            is_full_stop = index > 0 and token == f"{GLUE}."
            previous = tokens[index - 1].strip(GLUE)
            cut_is_due = not (is_full_stop and ABBREVIATION.fullmatch(previous))
        if token.endswith(f".{GLUE}"):
            cut_is_due = False  # The full stop is inside a word, as in "example.org".
    if start < len(tokens):
        yield tokens[start:]

"""Cuts a line into segments: the sentences or clauses that a model trains on and translates."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import regex

from data_prep.tokenization.tokens import GLUE, once_per_token

SENTENCE_END = r"[\p{Sentence_Terminal};:…；]"
CLAUSE_END = r"[,，、،–—]"
_SENTENCE_END, _CLAUSE_END = map(regex.compile, (SENTENCE_END, CLAUSE_END))
_End = Literal["sentence", "clause"]
_FULL_STOP = f"{GLUE}."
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
    for sentence in _cut_after(tokens, "sentence", too_short):
        if len(sentence) <= max_tokens:
            yield sentence
            continue
        joined: list[str] = []
        for clause in _cut_after(sentence, "clause", TOO_SHORT):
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


class _Role(NamedTuple):
    """What a token means for cutting."""

    is_closing: bool  # It stays with the mark before it, as a closing bracket does.
    ends: _End | None
    has_inner_stop: bool  # Its full stop is inside a word, as in "example.org".


@once_per_token
def _role(token: str) -> _Role:
    bare = token.strip(GLUE)
    is_word = bare[:1].isalnum()
    ends: _End | None = None
    if _SENTENCE_END.fullmatch(bare):
        ends = "sentence"
    elif _CLAUSE_END.fullmatch(bare):
        ends = "clause"
    is_closing = not is_word and (token.startswith(GLUE) or token == "»")
    return _Role(is_closing, ends, token.endswith(f".{GLUE}"))


def _cut_after(tokens: list[str], end: _End, too_short: int) -> Iterator[list[str]]:
    """Yields parts that each have a mark of that `end`, and then any closing marks or brackets."""
    start = 0
    cut_is_due = False
    for index, token in enumerate(tokens):
        if not cut_is_due and token.isalnum():  # This shortcut is only for speed.
            continue
        is_closing, ends, has_inner_stop = _role(token)
        if cut_is_due and not is_closing:
            if index - start > too_short:
                yield tokens[start:index]
                start = index
            cut_is_due = False
        if ends == end:
            is_full_stop = index > 0 and token == _FULL_STOP
            cut_is_due = not (
                is_full_stop and ABBREVIATION.fullmatch(tokens[index - 1].strip(GLUE))
            )
        if has_inner_stop:
            cut_is_due = False
    if start < len(tokens):
        yield tokens[start:]

"""Cutting a line into the short stretches that a model trains on and translates."""

from collections.abc import Iterator

import regex

from data_prep.text.tokens import GLUE

SENTENCE_END = r"[\p{Sentence_Terminal};:…；]"
CLAUSE_END = r"[,，、،–—]"
_SENTENCE_END, _CLAUSE_END = map(regex.compile, (SENTENCE_END, CLAUSE_END))
SHORTEST = 3  # tokens; anything shorter stays with what follows
# A stop after these ends no sentence: initials, ordinals, and words with no vowel such as "Mr".
ABBREVIATION = regex.compile(r"(?i)[\p{Lu}\p{Ll}\p{Lt}]|\p{Nd}\p{Nd}?|[bcdfghjklmnpqrstvwxz]{2,4}")


def ends_sentence(token: str) -> bool:
    return bool(_SENTENCE_END.fullmatch(token.strip(GLUE)))


def segments(tokens: list[str], longest: int) -> Iterator[list[str]]:
    """Cuts at sentence ends, and stretches over `longest` tokens at clause ends too.

    A stretch with no such end comes out whole, however long: see `equal_parts`.
    """
    for sentence in _cut_after(tokens, _SENTENCE_END):
        if len(sentence) <= longest:
            yield sentence
            continue
        joined: list[str] = []
        for clause in _cut_after(sentence, _CLAUSE_END):
            if joined and len(joined) + len(clause) > longest:
                yield joined
                joined = []
            joined += clause
        yield joined


def equal_parts(segment: list[str], longest: int) -> Iterator[list[str]]:
    """The last resort: cuts anywhere, so that no part is over `longest`."""
    parts = -(-len(segment) // longest)
    for part in range(parts):
        yield segment[part * len(segment) // parts : (part + 1) * len(segment) // parts]


def _cut_after(tokens: list[str], mark: regex.Pattern[str]) -> Iterator[list[str]]:
    start, due = 0, False
    for index, token in enumerate(tokens):
        is_word = token.strip(GLUE)[:1].isalnum()
        closes = not is_word and (token.startswith(GLUE) or token == "»")
        if due and not closes:
            if index - start > SHORTEST:
                yield tokens[start:index]
                start = index
            due = False
        if not is_word and mark.fullmatch(token.strip(GLUE)):
            is_stop = index > 0 and token == f"{GLUE}."
            due = not (is_stop and ABBREVIATION.fullmatch(tokens[index - 1].strip(GLUE)))
        if token.endswith(f".{GLUE}"):
            due = False  # As the stop in "example.org".
    if start < len(tokens):
        yield tokens[start:]

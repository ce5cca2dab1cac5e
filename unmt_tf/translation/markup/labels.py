"""Decides what pairs of tags mean for the words around them.

Links and labels that stand side by side, as in a menu, are not a sentence. Translated together,
they would swap places or lose their words, so breaks are put between them. A tag in the middle of
a word is the opposite case: the word must reach the model in one piece.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from data_prep.tokenization.tokens import ALPHANUMERIC
from unmt_tf.translation.markup.spans import (
    HALVES,
    LINKS,
    PUNCTUATION_PAIRS,
    Kind,
    Passage,
    Span,
    has_letters,
    merged_text,
)

_EMPTY_BREAK = Span(Kind.BREAK, "")
_CLOSING_MARK = regex.compile(r"\p{Sentence_Terminal}[\s\p{Pe}\p{Quotation_Mark}]*+$")
_SPACED_PUNCTUATION = regex.compile(r"((?<!\S)[·\p{Pd}](?!\S))")
_IS_BAR = regex.compile(r"[|¦‖│┃｜•·∙◦▪]{1,2}").fullmatch  # These are never part of a sentence.
_IS_DASH_OR_ARROW = regex.compile(r"[\p{Pd}/\\→⇒▸▶►]|-?>{1,2}").fullmatch
_MAY_SEPARATE = regex.compile(r"^\W|(?<!\S)[·\p{Pd}]").search
_WORD_PART = regex.compile(rf"({ALPHANUMERIC}+)")


class _Pair(NamedTuple):
    """A pair of tags around some words, at the indices `first` and `last` of a passage."""

    first: int
    last: int
    text: str
    is_link: bool


def with_labels_apart(spans: Passage, is_known: Callable[[str], bool]) -> list[Span]:
    """Returns the spans, which have been through `paired`, with breaks between their labels.

    `is_known` says whether the model knows a word.
    """
    if len(spans) == 1 and spans[0].kind is Kind.TEXT and not _MAY_SEPARATE(spans[0].text):
        return list(spans)  # This shortcut is only for speed.
    separated: list[Span] = []
    for _, run in itertools.groupby(spans, lambda span: span.kind is Kind.BREAK):
        separated += _with_separators_as_breaks(list(run))
    cuts = set(_cuts(separated, range(len(separated))))
    with_breaks = []
    for index, span in enumerate(separated):
        with_breaks += [_EMPTY_BREAK, span] if index in cuts else [span]
    return _with_words_in_one_piece(with_breaks, is_known)


def _with_separators_as_breaks(run: Passage) -> list[Span]:
    """Turns the bar of "Home | Town" into a break, and the dash or arrow of "Home > Town" too."""
    spans: list[Span] = []
    for span in run:
        texts = _SPACED_PUNCTUATION.split(span.text) if span.kind is Kind.TEXT else [span.text]
        spans += [span._replace(text=text) for text in texts]
    is_sentence = bool(_CLOSING_MARK.search(_prose(spans)))
    following = ""  # the next prose that is not blank
    for index, span in reversed(list(enumerate(spans))):
        is_plain = not span.is_markup and span.kind in (Kind.TEXT, Kind.PROTECTED)
        precedes_label = not is_sentence and following[:1].isupper()
        if is_plain and (_IS_BAR(span.text) or (precedes_label and _IS_DASH_OR_ARROW(span.text))):
            spans[index] = span._replace(kind=Kind.BREAK)
        following = _prose([span]).strip() or following
    return spans


def _cuts(spans: Passage, level: range) -> Iterator[int]:
    """Yields each index before which a break belongs, among the spans `level` and inside them."""
    rows: list[list[_Pair]] = []  # pairs with no word between them
    for first, last in _outermost_pairs(spans, level):
        inside = spans[first + 1 : last]
        yield from _cuts(spans, range(first + 1, last))
        if spans[first].name in PUNCTUATION_PAIRS or not has_letters(inside):
            continue
        is_link = any(span.name in LINKS for span in spans[first:last] if span.kind is Kind.OPEN)
        pair = _Pair(first, last, _prose(inside).strip(), is_link)
        if pair.text.endswith(":") and not _nearest_text(spans, range(first - 1, -1, -1)):
            yield last + 1  # It introduces a value, as in "**Name:** Peter".
        elif rows and _stand_side_by_side(spans[rows[-1][-1].last + 1 : first]):
            rows[-1].append(pair)
        else:
            rows.append([pair])
    for row in rows:
        if len(row) > 1 and (cuts := list(_cuts_in_row(spans, row))):
            yield from (row[0].first, *cuts, row[-1].last + 1)


def _outermost_pairs(spans: Passage, level: range) -> Iterator[tuple[int, int]]:
    """Yields the indices of both halves of each pair that is not inside another one of `level`."""
    depth = first = 0
    for index in level:
        if spans[index].kind is Kind.OPEN:
            first = first if depth else index
            depth += 1
        elif spans[index].kind is Kind.CLOSE:
            depth -= 1
            if not depth:
                yield first, index


def _stand_side_by_side(gap: Passage) -> bool:
    return not has_letters(gap) and all(span.kind is not Kind.BREAK for span in gap)


def _cuts_in_row(spans: Passage, row: Sequence[_Pair]) -> Iterator[int]:
    """Yields the cuts between neighbouring pairs, unless they are part of a sentence."""
    before = _nearest_text(spans, range(row[0].first - 1, -1, -1))
    after = _nearest_text(spans, range(row[-1].last + 1, len(spans)))
    next_character = after.lstrip(",; ")[:1]
    follows_word = before[-1:].isalnum() or before.endswith(",")
    precedes_word = next_character.isalpha() and not next_character.isupper()
    is_closed = bool(_CLOSING_MARK.search(row[-1].text + after[:1]))
    has_capitals = not any(pair.text[:1].islower() for pair in row)
    signs_of_a_sentence = follows_word + is_closed + (not has_capitals)
    if precedes_word or signs_of_a_sentence > 1:
        return
    for left, right in itertools.pairwise(row):
        # Formatting can change anywhere in a heading, so it needs more evidence than links do.
        is_spaced = any(span.text for span in spans[left.last + 1 : right.first])
        if (left.is_link and right.is_link) or (is_spaced and not signs_of_a_sentence):
            yield from (left.last + 1, right.first)


def _prose(spans: Passage) -> str:
    """Returns the source text of the prose and the glossary terms."""
    return "".join(span.name or span.text for span in spans if span.kind in (Kind.TEXT, Kind.TERM))


def _nearest_text(spans: Passage, indices: range) -> str:
    """Returns the first prose at these indices that is not blank, or "" if a break comes first."""
    for index in indices:
        if spans[index].kind is Kind.BREAK:
            break
        if text := _prose([spans[index]]).strip():
            return text
    return ""


def _with_words_in_one_piece(spans: Passage, is_known: Callable[[str], bool]) -> list[Span]:
    """Moves the tags in the middle of a word to its ends, or separates two words that touch.

    `<b>K</b>ing` is one word. `<b>Home</b><b>Town</b>` and `home<a>town</a>` are two, and so are
    `home<b>3</b>` and `home<b>town</b>`, if the model knows the parts but not the whole.
    """
    if not any(span.kind is Kind.OPEN for span in spans):
        return list(spans)
    done: list[Span] = []
    word: list[Span] = []  # the parts of the current word, and the tags after each of them
    for span in spans:
        texts = _WORD_PART.split(span.text) if span.kind is Kind.TEXT else [span.text]
        for part in (span._replace(text=text) for text in texts if text or span.kind != Kind.TEXT):
            if part.kind is Kind.TEXT and _WORD_PART.match(part.text):
                if word and (cut := _cut_between_words(word, part.text, is_known)):
                    done += [*_with_tags_outside(word[:cut]), _EMPTY_BREAK, *word[cut:]]
                    word = []
                word.append(part)
            elif word and part.kind in HALVES:
                word.append(part)
            else:
                done += [*_with_tags_outside(word), part]
                word = []
    return merged_text([*done, *_with_tags_outside(word)])


def _cut_between_words(word: Passage, letters: str, is_known: Callable[[str], bool]) -> int:
    """Returns the index at which `word` ends if the letters begin another word, and else 0."""
    end = len(word)
    while word[end - 1].kind is not Kind.TEXT:
        end -= 1
    tags = word[end:]
    last = word[end - 1].text
    gains_capital = last[-1].islower() and letters[0].isupper()
    are_words = not is_known(last + letters) and all(
        (len(part) > 1 and is_known(part)) or (part.isdigit() and not (last + letters).isdigit())
        for part in (last, letters)
    )
    has_link = any(tag.name in LINKS for tag in tags)
    if not tags or not (gains_capital or has_link or are_words):
        return 0
    return end + sum(1 for _ in itertools.takewhile(lambda tag: tag.kind is Kind.CLOSE, tags))


def _with_tags_outside(word: Passage) -> list[Span]:
    """Returns the word with all its letters inside the tags of its innermost, longest part."""
    steps = ({Kind.OPEN: 1, Kind.CLOSE: -1}.get(span.kind, 0) for span in word)
    parts = [
        (depth, len(span.text), index)
        for index, (span, depth) in enumerate(zip(word, itertools.accumulate(steps), strict=True))
        if span.kind is Kind.TEXT
    ]
    if len(parts) < 2:
        return list(word)
    *_, main = max(parts)
    before = [span for span in word[:main] if span.kind is not Kind.TEXT]
    after = [span for span in word[main:] if span.kind is not Kind.TEXT]
    return [*before, Span(Kind.TEXT, _prose(word)), *after]

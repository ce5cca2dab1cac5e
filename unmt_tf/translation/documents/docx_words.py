"""Tidies the items of a Word paragraph, so that its sentences can be translated whole.

It joins words and runs that Word has divided, finds the formatting that most text has, and ties
each item that is not read, such as a bookmark, to a word.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from data_prep.tokenization.tokens import ALPHANUMERIC
from unmt_tf.translation.documents.docx_runs import Formatting, Item, Role

_WORD = regex.compile(rf"{ALPHANUMERIC}++(?:['’.,-]{ALPHANUMERIC}++)*+")
FIRST_WORD = regex.compile(r"\A\W*+(\w\S*\w|\w)")
LAST_WORD = regex.compile(r"(?r)(\w\S*\w|\w)[^\w\s]*+\Z")
_SENTENCE_END = regex.compile(r"(?r)\p{Sentence_Terminal}[\p{Pe}\p{Quotation_Mark}]*+\Z")
PUNCTUATION = regex.compile(r"\p{P}*+")


@dataclass
class Carrier:
    """An item with the XML of the points that travel with it, or with a text's outer words."""

    item: Item
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    after_punctuation: list[str] = field(default_factory=list)


def with_whole_words(items: list[Item]) -> list[Item]:
    """Moves each word that is divided between texts into one of them.

    That is a tracked insertion if there is one, so that it stays, and else the longest part.
    """
    characters: list[str] = []
    owners: list[int] = []  # the index of each character's item
    depth, annotated = 0, set()
    for index, item in enumerate(items):
        if item.is_annotation and item.role in (Role.OPEN, Role.CLOSE):
            depth += 1 if item.role is Role.OPEN else -1
        elif item.role is not Role.POINT:
            shown = item.content if item.role is Role.TEXT else "\0"
            characters += shown
            owners += [index] * len(shown)
        if depth > 0:
            annotated.add(index)
    for word in _WORD.finditer("".join(characters)):
        if owners[word.start()] != owners[word.end() - 1]:
            lengths = Counter(owners[word.start() : word.end()])
            _, _, home = max(
                (index in annotated, length, index) for index, length in lengths.items()
            )
            owners[word.start() : word.end()] = [home] * len(word[0])
    texts = defaultdict(list)
    for owner, character in zip(owners, characters, strict=True):
        texts[owner].append(character)
    for index, item in enumerate(items):
        if item.role is Role.TEXT:
            item.content = "".join(texts[index])
    return [item for item in items if item.content or item.role is not Role.TEXT]


def with_joined_texts(items: list[Item]) -> list[Item]:
    """Joins neighbouring texts that look the same, even if a plain space lies between them."""

    def looks_like(item: Item, other: Item) -> bool:
        first, second = item.formatting, other.formatting
        return bool(first and second and first.appearance == second.appearance)

    joined: list[Item] = []
    for item in items:
        if len(joined) > 1 and joined[-1].content == " " and looks_like(joined[-2], item):
            item.content = joined.pop().content + item.content
        if joined and looks_like(joined[-1], item):
            joined[-1].content += item.content
        else:
            joined.append(item)
    return joined


def usual_formattings(items: Sequence[Item]) -> dict[int, Formatting]:
    """Returns the usual formatting of the text in each container, by its `pair`.

    The paragraph itself has the key 0. Text in an inner container counts only for that one, unless
    the paragraph has no text of its own.
    """
    closed = {item.pair for item in items if item.role is Role.CLOSE}
    lengths: dict[int, Counter[tuple[str, ...]]] = defaultdict(Counter)
    formattings: dict[tuple[str, ...], Formatting] = {}
    scopes = [0]
    for item in items:
        if item.role is Role.OPEN and item.pair in closed:
            scopes.append(item.pair)
        elif item.role is Role.CLOSE and item.pair in scopes[1:]:
            scopes.remove(item.pair)
        elif item.formatting:
            formattings.setdefault(item.formatting.appearance, item.formatting)
            lengths[scopes[-1]][item.formatting.appearance] += len(item.content.strip())
    usual = {scope: formattings[_usual_appearance(own)] for scope, own in lengths.items()}
    return {0: next(iter(usual.values())), **usual}


def _usual_appearance(lengths: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """Returns the commonest appearance, or a plainer one if that only adds emphasis to it."""
    [(commonest, _)] = lengths.most_common(1)
    plainer = [one for one, length in lengths.items() if length and set(one) < set(commonest)]
    return min(plainer, key=len, default=commonest)


def with_attached_points(items: Sequence[Item]) -> list[Carrier]:
    """Returns each item that is not a POINT, together with the points that go with it.

    A point goes with the word that it follows directly, and otherwise with what comes next. Between
    two sentences, or with no word to go with, it becomes a BREAK.
    """
    carriers: list[Carrier] = []
    points: list[str] = []
    for item in items:
        if item.role is Role.POINT:
            points.append(item.content)
            continue
        carrier = Carrier(item)
        if points:
            previous = carriers[-1].item
            is_at_end = item.role is Role.BREAK or _ends_sentence(previous, item)
            stands_apart = previous.role is Role.TEXT and is_at_end
            if not stands_apart and (place := _place_after_last_word(carriers)) is not None:
                place += points
            elif not stands_apart and (
                item.role is not Role.TEXT or FIRST_WORD.search(item.content)
            ):
                carrier.before = points
            else:
                carriers.append(Carrier(Item(Role.BREAK, ""), before=points))
        carriers.append(carrier)
        points = []
    return carriers


def _place_after_last_word(carriers: Sequence[Carrier]) -> list[str] | None:
    """Returns the list for points that follow the carriers, or None if a space comes first."""
    has_punctuation = False
    for carrier in reversed(carriers):
        if carrier.item.role is Role.TEXT:
            text = carrier.item.content
            if PUNCTUATION.fullmatch(text):
                has_punctuation = True
                continue
            if not (word := LAST_WORD.search(text)):
                return None
            has_punctuation |= word.end(1) < len(text)
        return carrier.after_punctuation if has_punctuation else carrier.after
    return None


def _ends_sentence(text: Item, following: Item) -> bool:
    starts_in_lower_case = following.role is Role.TEXT and following.content.lstrip()[:1].islower()
    return bool(_SENTENCE_END.search(text.content)) and not starts_in_lower_case

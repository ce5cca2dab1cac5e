"""Protects the groups of words that a model would tear apart or reorder.

These are abbreviations with their stops, numbers that have spaces inside, alternatives such as
"and/or", and lists of names. Each becomes one span, which the model sees as one placeholder.
"""

import itertools
from collections.abc import Iterator

import regex

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import ALPHANUMERIC, LETTER
from data_prep.vocabulary.orthography import has_abbreviated_shape
from data_prep.vocabulary.pipeline import TextPipeline, starts_in_lower_case
from unmt_tf.translation.markup.chunks import DOTTED_ABBREVIATION
from unmt_tf.translation.markup.spans import HALVES, Kind, Passage, Span, merged_text, text_of

_START = rf"(?<!{ALPHANUMERIC}|['’-]|\d[.,:])"
_END = rf"(?!{ALPHANUMERIC}|['’-]{LETTER})"
_DIGITS = r"\d++(?:[.,:]\d++)*+"
_NUMBER = regex.compile(rf"({_START}{_DIGITS}{_END})")
_LIST_ITEM = regex.compile(rf"{_START}(?:\p{{Lu}}{LETTER}++|{_DIGITS}){_END}")
_MIN_LIST_ITEMS = 3  # Two names in a row are left to the model, which may need to reorder them.
_MAY_HAVE_LIST = regex.compile(r" [\p{Lu}\d][^ ]*+ [\p{Lu}\d]").search  # This is only for speed.
_HAS_DIGIT = regex.compile(r"\d").search
_BEFORE_STOP = regex.compile(
    rf"{_START}(?<!\.)(?:{DOTTED_ABBREVIATION}|{LETTER}\.(?:\s{LETTER}\.)++"
    rf"|(?<word>{LETTER}(?:{LETTER}|\p{{M}})*+)\.)(?![\w.])"
)
_INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}")
_IS_ALTERNATIVES = regex.compile(rf"{LETTER}{{2,}}+(?:/{LETTER}{{2,}}+)++").fullmatch
# Alternatives are translated only if their words are among this many commonest. More words would
# take in paths and media types, such as "text/plain".
_COMMON_WORDS = 500
_IS_NUMBER_SEPARATOR = regex.compile(r"\s(?:[\p{Pd}:]\s)?").fullmatch
_NEXT_WORD = regex.compile(r"[,;:!?]|\w++")
_LOOKAHEAD = 50  # How many characters after a stop are read to find the next word.
_MAX_LETTERS_BEFORE_NUMBER = 4  # as in "Fig. 3"; a longer unknown word may well end a sentence


class WordGroups:
    """Finds the groups in the text runs of one direction."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._source, self._target = (pipeline.orthographies[language] for language in direction)
        self._lexicon, self._reverse_lexicon = (pipeline.lexicons[side].words for side in direction)
        self._tokenizer = pipeline.tokenizers[direction.source]
        self._usual_forms, self._target_forms = (
            pipeline.codecs[language].casing.forms for language in direction
        )

    def protected(self, run: Passage) -> list[Span]:
        """Returns the text run with one span for each group."""
        spans = merged_text(map(self._as_prose_if_known, run))
        spans = self._with_abbreviations(spans)
        if len(spans) > 1 or _HAS_DIGIT(text_of(spans)):
            spans = _with_neighbours_joined(spans)
        return [part for span in spans for part in self._with_lists(span)]

    def _as_prose_if_known(self, span: Span) -> Span:
        """Releases a word whose inner capital is its usual spelling, as in Irish or Zulu."""
        word = span.text
        if span.kind is not Kind.PROTECTED or span.is_markup or not _INNER_CAPITAL.search(word):
            return span
        is_usual = self._usual_forms.get(word.lower()) == word and self._source.knows(word)
        return Span(Kind.TEXT, word) if is_usual else span

    def alternatives_as_term(self, span: Span) -> Span:
        """Turns common words between slashes, such as "and/or", into a translated term.

        Each word is translated without its context, so both lexicons must agree on it.
        """
        if span.kind is not Kind.PROTECTED or span.is_markup or not _IS_ALTERNATIVES(span.text):
            return span
        words = span.text.split("/")
        is_common = all(self._source.is_among_commonest(word, _COMMON_WORDS) for word in words)
        translations = [self._lexicon.get(word.lower(), "") for word in words]
        back = [self._reverse_lexicon.get(word) for word in translations]
        if not is_common or back != span.text.lower().split("/") or span.text.isupper():
            return span
        forms = [self._target_forms.get(word, word) for word in translations]
        if words[-1].istitle() and self._source.is_usually_lower(words[-1]):  # "Yes/No"
            forms = list(map(self._target.capitalised, forms))
        return Span(Kind.TERM, "/".join(forms), span.text)

    def _with_abbreviations(self, run: Passage) -> list[Span]:
        """Returns the run with its abbreviations as terms.

        One that ends its sentence is followed by a second stop, which is the sentence's own.
        """
        texts = ["" if span.kind in HALVES else span.text for span in run]
        whole = "".join(texts)
        has_capitals = not starts_in_lower_case([whole])
        spans: list[Span] = []
        for span, end in zip(run, itertools.accumulate(map(len, texts)), strict=True):
            if span.kind is not Kind.TEXT or "." not in span.text:
                spans.append(span)
                continue
            position, first_stopped_word = 0, span.text.rfind(" ", 0, span.text.index(".")) + 1
            for found in _BEFORE_STOP.finditer(span.text, first_stopped_word):
                offset = end - len(span.text) + found.end()
                following = _NEXT_WORD.search(whole, offset, offset + _LOOKAHEAD)
                next_word = following[0] if following else ""
                is_last = not next_word or self._source.starts_sentence(next_word)
                if self._is_abbreviation(found, "" if is_last else next_word, has_capitals):
                    spans += [Span(Kind.TEXT, span.text[position : found.start()])]
                    spans += [Span(Kind.TERM, self._translated(found[0]), found[0])]
                    position = found.end() - is_last
            spans.append(Span(Kind.TEXT, span.text[position:]))
        return spans

    def _is_abbreviation(self, found: regex.Match[str], next_word: str, has_capitals: bool) -> bool:
        """Returns whether a word and its stop are an abbreviation that the model cannot handle.

        `next_word` is empty at the end of a sentence. `has_capitals` says whether the text begins
        its sentences with a capital, so that a word in lower case shows that one continues.
        """
        word = found["word"]
        if not word:
            first = self._tokenizer.tokenize(found[0])[0]
            return not (first.endswith(".") and self._source.knows(first))
        is_known = self._source.knows(word)
        precedes_number = next_word[:1].isdigit() and len(word) <= _MAX_LETTERS_BEFORE_NUMBER
        if is_known and has_abbreviated_shape(word):  # Training did not cut sentences here.
            return precedes_number
        if precedes_number and word.istitle() and self._source.is_usually_lower(word):  # "No. 5"
            return True
        if not self._source.is_learned_abbreviation(word):
            if is_known or not next_word:
                return False
            continues = (
                next_word in ",;:" or (next_word[0].islower() and has_capitals) or precedes_number
            )
            if not (
                has_abbreviated_shape(word) or (continues and word.lower() not in self._lexicon)
            ):
                return False
        return len(self._tokenizer.tokenize(found[0])) > 1  # A tokenizer may keep the stop itself.

    def _translated(self, abbreviation: str) -> str:
        """Returns the target's abbreviation if both lexicons agree on one, and else the source's.

        One with a capital is likely a title or a name, and is kept.
        """
        word = abbreviation[:-1]
        translation = self._lexicon.get(word, word)
        is_agreed = self._reverse_lexicon.get(translation) == word
        is_abbreviated = self._target.is_learned_abbreviation(translation)
        return f"{translation}." if is_agreed and is_abbreviated else abbreviation

    def _with_lists(self, span: Span) -> Iterator[Span]:
        """Yields the span in parts, with each list of names or numbers protected as one term."""
        if span.kind is not Kind.TEXT or not _MAY_HAVE_LIST(span.text):
            yield span
            return
        text, position = span.text, 0
        lists: list[list[regex.Match[str]]] = []
        for item in filter(self._is_copied, _LIST_ITEM.finditer(text)):
            if lists and text[lists[-1][-1].end() : item.start()] in (" ", ", "):
                lists[-1].append(item)
            else:
                lists.append([item])
        long_lists = [items for items in lists if len(items) >= _MIN_LIST_ITEMS]
        for first, *_, last in long_lists:
            names = text[first.start() : last.end()]
            yield Span(Kind.TEXT, text[position : first.start()])
            yield Span(Kind.TERM, names, names)
            position = last.end()
        yield Span(Kind.TEXT, text[position:])

    def _is_copied(self, item: regex.Match[str]) -> bool:
        """Returns whether translation would leave this name or number unchanged."""
        word = item[0].lower()
        if word[0].isdigit() or self._lexicon.get(word) == word:
            return True
        return word not in self._lexicon and not self._source.knows(word)


def _with_neighbours_joined(run: Passage) -> list[Span]:
    """Joins numbers and protected spans that have at most a space, a dash or a colon between them.

    This keeps "2 000", "+49 30 1234", "30 km/h", "10 - 20" and "§ 3" whole.
    """
    spans: list[Span] = []
    group: list[Span] = []  # the members so far, and the separator after each of them
    for span, is_member in _members_and_others(run):
        if is_member or (group and _is_separator(span)):
            group.append(span)
        else:
            spans += [*_joined(group), span]
            group = []
    return merged_text([*spans, *_joined(group)])


def _members_and_others(run: Passage) -> Iterator[tuple[Span, bool]]:
    """Yields the spans with each number cut out, and whether each one can be part of a group."""
    for span in run:
        if span.kind is Kind.TEXT:
            parts = enumerate(_NUMBER.split(span.text))
            yield from ((Span(Kind.TEXT, text), index % 2 == 1) for index, text in parts if text)
        else:
            yield span, span.kind is Kind.PROTECTED and not span.is_markup


def _is_separator(span: Span) -> bool:
    return span.kind is Kind.TEXT and bool(_IS_NUMBER_SEPARATOR(span.text))


def _joined(group: Passage) -> Passage:
    """Returns a group as one protected span, if it has several members, and any separator."""
    length = len(group) - (bool(group) and _is_separator(group[-1]))
    if length < 2:
        return group
    return [Span(Kind.PROTECTED, text_of(group[:length])), *group[length:]]

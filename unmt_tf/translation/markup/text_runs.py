"""Text runs: the spans between two breaks, which are translated together.

A text run hides its markup from the model, and puts it back into the translation. Paired marks are
taken out, and each protected span or glossary term is replaced by one numbered substitute token.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

import regex

from data_prep.common.direction import Direction
from data_prep.tokenization.casing import capitalised
from data_prep.tokenization.tokens import ALPHANUMERIC, GLUE, LETTER, PROTECTED
from data_prep.vocabulary.pipeline import TextPipeline, starts_in_lower_case
from unmt_tf.translation.markup.paired_marks import LinkedSegment, Mark, MarkPair, MarkPlacer
from unmt_tf.translation.markup.repairs import is_in_capitals
from unmt_tf.translation.markup.spans import Kind, Passage, Span, text_of
from unmt_tf.translation.markup.word_links import is_word, link_words

# A substitute has its span's number between two letters, so that all rules treat it as a word.
# The case of the first letter shows whether the translation wants a capital there.
_SUBSTITUTE = regex.compile(f"(?i)x{PROTECTED}([0-9]+){PROTECTED}x")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’‘ʼ`´](?=\p{L})")
_WORD = regex.compile(rf"{LETTER}*")
_SPACES = regex.compile(r"\s+")
_NAME_OR_NUMBER = (
    rf"(?:\p{{Lu}}{LETTER}++|[0-9]++(?:[.,:][0-9]++)*+)(?!{ALPHANUMERIC}|['’-]{LETTER})"
)
_LIST_ITEM = regex.compile(rf"(?<!{ALPHANUMERIC}|['’-]|[0-9][.,:]){_NAME_OR_NUMBER}")
_MIN_LIST_ITEMS = 3  # Two names in a row are left to the model, which may need to reorder them.


class TextRun:
    """One text run on its way through translation.

    Translate each of `sources`, pass the outputs to `cased_segments`, and pass its result to
    `translated_spans`.

    Attributes:
        sources: The tokens of each segment that is to be translated.
    """

    def __init__(self, spans: Passage, pipeline: TextPipeline, direction: Direction) -> None:
        """Tokenizes `spans`, which must have been through `paired` and must not hold a BREAK."""
        self._pipeline, self._direction = pipeline, direction
        content = [span for span in spans if span.kind not in (Kind.OPEN, Kind.CLOSE)]
        text = text_of(content)
        self._leading_space = text[: len(text) - len(text.lstrip())]
        self._trailing_space = text[len(text.rstrip()) :]
        self._capital_first = not starts_in_lower_case(
            span.name or span.text for span in content if span.kind is not Kind.PROTECTED
        )
        self._protected: list[Span] = []
        self._pairs: list[MarkPair] = []
        self._text = self._hide_markup(
            [part for span in spans for part in self._protect_lists(span)]
        )
        tokens = pipeline.tokenizers[direction.source].tokenize(self._text)
        self.sources = pipeline.segments(self._with_substitutes(tokens), direction.source)

    def _protect_lists(self, span: Span) -> Iterator[Span]:
        """Yields the span in parts, with each list of names or numbers protected as one term."""
        if span.kind is not Kind.TEXT:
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
        word, language = item[0].lower(), self._direction.source
        lexicon = self._pipeline.lexicons[language].words
        if word[0].isdigit() or lexicon.get(word) == word:
            return True
        return word not in lexicon and word not in self._pipeline.codecs[language].word_ids

    def _hide_markup(self, spans: Passage) -> str:
        """Returns the text for the tokenizer, with no marks, and PROTECTED for each protected span.

        It records the protected spans in `_protected`, and the marks' positions in `_pairs`.
        """
        parts, length, after_space = [], 0, True
        opened = [MarkPair(Span(Kind.OPEN, ""), 0, inner=self._pairs)]
        for span in spans:
            part = ""
            if span.kind is Kind.OPEN:
                opened[-1].inner.append(MarkPair(span, length))
                opened.append(opened[-1].inner[-1])
            elif span.kind is Kind.CLOSE:
                pair = opened.pop()
                pair.closing, pair.end = span, length
            elif span.kind is Kind.TEXT:
                part = _SPACES.sub(" ", span.text)
                part = part.lstrip(" ") if after_space else part
            else:
                part = PROTECTED
                self._protected.append(span)
            if part:
                parts.append(part)
                length, after_space = length + len(part), part[-1] == " "
        text = "".join(parts).rstrip(" ")
        apostrophe = self._pipeline.apostrophes[self._direction.source]
        return _APOSTROPHE.sub(apostrophe, text) if apostrophe else text

    def _with_substitutes(self, tokens: list[str]) -> list[str]:
        """Replaces each PROTECTED character in the tokens by a numbered substitute."""
        numbers = itertools.count()
        for position, token in enumerate(tokens):
            if PROTECTED not in token:
                continue
            if position and token.startswith(GLUE) and not is_word(tokens[position - 1]):
                tokens[position - 1] += GLUE  # Before a word, GLUE belongs on the mark.
                token = token[1:]
            first, *rest = token.split(PROTECTED)
            substitutes = (f"x{PROTECTED}{next(numbers)}{PROTECTED}x{after}" for after in rest)
            tokens[position] = first + "".join(substitutes)
        return tokens

    def readable(self, tokens: Sequence[str], is_source: bool) -> list[str]:
        """Returns the tokens with each substitute replaced by its span's text.

        A glossary term shows its source text if `is_source`, and otherwise its translation.
        """

        def text(substitute: regex.Match[str]) -> str:
            span = self._protected[int(substitute[1])]
            return span.name if is_source and span.kind is Kind.TERM else span.text

        return [_SUBSTITUTE.sub(text, token) if PROTECTED in token else token for token in tokens]

    def cased_segments(self, outputs: Sequence[list[str]]) -> list[LinkedSegment]:
        """Returns each source segment together with its output, whose capitals are restored."""
        pipeline, direction = self._pipeline, self._direction
        tokens = [token for output in outputs for token in output]
        cased = iter(pipeline.cased(tokens, direction.target, self._capital_first))
        segments = []
        for source, output in zip(self.sources, outputs, strict=True):
            links = functools.partial(link_words, source, output, pipeline, direction)
            cased_output = list(itertools.islice(cased, len(output)))
            segment = LinkedSegment(source, cased_output, functools.cache(links))
            for position in self._positions_in_capitals(segment):
                if PROTECTED not in segment.output[position]:
                    segment.output[position] = segment.output[position].upper()
            segments.append(segment)
        return segments

    def _positions_in_capitals(self, segment: LinkedSegment) -> Sequence[int]:
        """Returns the positions of the output tokens whose source is in all capitals.

        A word that is usually written in capitals, such as "EU", does not count.
        """
        if is_in_capitals(segment.source):
            return range(len(segment.output))
        usual = self._pipeline.codecs[self._direction.source].casing.forms
        stressed = {
            position
            for position, token in enumerate(segment.source)
            if token.isupper() and is_in_capitals([token]) and usual.get(token.lower()) != token
        }
        links = segment.links() if stressed else []
        return [link.output for link in links if link.source in stressed]

    def translated_spans(self, segments: Sequence[LinkedSegment]) -> list[Span]:
        """Returns the translation as spans, with every protected span and pair of the source."""
        tokens = [token for segment in segments for token in segment.output]
        spans = [
            self._cased_span(substitute)
            for token in tokens
            if PROTECTED in token
            for substitute in _SUBSTITUTE.finditer(token)
        ]
        tokens = self._with_source_spacing(_without_numbers(tokens))
        text = self._pipeline.tokenizers[self._direction.target].detokenize(tokens)
        marks: list[Mark] = []
        if self._pairs:
            plain = [
                LinkedSegment(_without_numbers(source), _without_numbers(output), links)
                for source, output, links in segments
            ]
            marks += MarkPlacer(plain, self._text, text).place(self._pairs)
            text = self._with_capitals_in_quotes(text, marks)
        before, after = Span(Kind.TEXT, self._leading_space), Span(Kind.TEXT, self._trailing_space)
        return [before, *_interleaved(text, iter(spans), marks), after]

    def _with_capitals_in_quotes(self, text: str, marks: Sequence[Mark]) -> str:
        """Capitalises the first word of a quotation if it begins a sentence in the source.

        The model saw no quotation mark, so it could not know that a sentence begins there.
        """
        codec, characters = self._pipeline.codecs[self._direction.source], list(text)
        for pair, span, offset in marks:
            if span is pair.opening and span.name.endswith("quote") and offset < len(text):
                word = _WORD.match(self._text, pair.start)[0]
                is_plain = word.lower() in codec.word_ids and word.lower() not in codec.casing.forms
                follows_colon = self._text.endswith(": ", 0, pair.start)
                capital = text[offset].title()
                if word[:1].isupper() and (is_plain or follows_colon) and len(capital) == 1:
                    characters[offset] = capital
        return "".join(characters)

    def _cased_span(self, substitute: regex.Match[str]) -> Span:
        """Returns a substitute's span. A translated term gets a capital if the substitute has."""
        span = self._protected[int(substitute[1])]
        is_translated = span.kind is Kind.TERM and span.text != span.name
        if is_translated and substitute[0][0].isupper() and span.text.split()[0].islower():
            return span._replace(text=capitalised(span.text))
        return span

    def _with_source_spacing(self, tokens: list[str]) -> list[str]:
        """Removes GLUE between a word and a protected span that had a space in the source."""
        if not self._protected:
            return tokens
        around = self._text.split(PROTECTED)
        number = 0
        for position, token in enumerate(tokens):
            if token.strip(GLUE) == PROTECTED and self._protected[number].kind is Kind.PROTECTED:
                if position and around[number].endswith(" "):
                    tokens[position - 1] = tokens[position - 1].removesuffix(GLUE)
                following = "".join(tokens[position + 1 : position + 2])
                joins_a_word = is_word(following) or following.endswith(GLUE)
                if joins_a_word and not any(map(is_word, around[number + 1].split(" ")[0])):
                    tokens[position + 1] = following.removeprefix(GLUE)
            number += token.count(PROTECTED)
        return tokens


def _without_numbers(tokens: Sequence[str]) -> list[str]:
    """Replaces each substitute by PROTECTED. Spans keep their order, so no number is needed."""
    return [_SUBSTITUTE.sub(PROTECTED, token) if PROTECTED in token else token for token in tokens]


def _interleaved(text: str, spans: Iterator[Span], marks: Sequence[Mark]) -> Iterator[Span]:
    """Yields the text as spans, with the marks inserted and one of `spans` for each PROTECTED."""
    position = 0
    for _, mark, offset in [*marks, (None, None, len(text))]:
        first, *rest = text[position:offset].split(PROTECTED)
        yield Span(Kind.TEXT, first)
        for after in rest:
            yield from (next(spans), Span(Kind.TEXT, after))
        if mark:
            yield mark
        position = offset

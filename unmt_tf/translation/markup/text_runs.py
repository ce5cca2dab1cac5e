"""Text runs: the spans between two breaks, which are translated together.

A text run hides its markup from the model, and puts it back into the translation. Paired marks are
taken out, and each protected span or glossary term is replaced by one numbered substitute token.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

import regex

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, LETTER, PROTECTED
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.markup.accelerators import Accelerator
from unmt_tf.translation.markup.capitals import Capitals
from unmt_tf.translation.markup.closing_marks import with_inverted_marks_in_quotes
from unmt_tf.translation.markup.paired_marks import LinkedSegment, Mark, MarkPair, MarkPlacer
from unmt_tf.translation.markup.sentences import Sentence, is_closing_mark, split_sentences
from unmt_tf.translation.markup.spans import QUOTES, Kind, Passage, Span, text_of
from unmt_tf.translation.markup.word_groups import WordGroups
from unmt_tf.translation.markup.word_links import TokenLink, is_word, link_words

# A substitute has its span's number between two letters, so that all rules treat it as a word.
# The case of the first letter shows whether the translation wants a capital there.
_SUBSTITUTE = regex.compile(f"(?i)x{PROTECTED}([0-9]+){PROTECTED}x")
_APOSTROPHE = regex.compile(r"['’‘ʼ`´](?<=\p{L}.)(?=\p{L})")
_WORD = regex.compile(rf"[¿¡]*+({LETTER}*)")
_ENDS_IN_LETTER = regex.compile(rf"(?r){LETTER}\p{{M}}*").match
_ENDS_WORD = regex.compile(r"[\s\p{Terminal_Punctuation}]|$").match
_SPACES = regex.compile(r"\s{2,}")
_SPECIAL_SPACE = regex.compile(r"[^\S ]")


class TextRun:
    """One text run on its way through translation.

    Translate each segment of `sentences`, pass the outputs to `cased_segments`, and pass its result
    to `translated_spans`.

    Attributes:
        sentences: The tokens of each segment of each sentence.
    """

    def __init__(
        self,
        spans: Passage,
        pipeline: TextPipeline,
        direction: Direction,
        accelerator: Accelerator | None = None,
    ) -> None:
        """Tokenizes `spans`, which come from `between_breaks`.

        `accelerator` was taken out of the spans, and is put into their translation.
        """
        self._pipeline, self._direction, self._accelerator = pipeline, direction, accelerator
        self._target = pipeline.orthographies[direction.target]
        text = text_of(span for span in spans if span.kind not in (Kind.OPEN, Kind.CLOSE))
        self._leading_space = text[: len(text) - len(text.lstrip())]
        self._trailing_space = text[len(text.rstrip()) :]
        self._protected: list[Span] = []
        self._pairs: list[MarkPair] = []
        self._special_spaces: dict[int, str] = {}  # no-break and thin spaces, by offset
        self._text = self._hide_markup(WordGroups(pipeline, direction).protected(spans))
        tokens = self._with_substitutes(pipeline.tokenizers[direction.source].tokenize(self._text))
        self.sentences = split_sentences(tokens, pipeline, direction.source)

    def _hide_markup(self, spans: Passage) -> str:
        """Returns the text for the tokenizer, with no marks, and PROTECTED for each protected span.

        It records what it takes out in `_protected`, `_pairs` and `_special_spaces`.
        """
        parts: list[str] = []
        length, after_space = 0, True
        opened = [MarkPair(Span(Kind.OPEN, ""), 0, inner=self._pairs)]
        footnotes = _footnotes(spans)
        for index, span in enumerate(spans):
            part = ""
            if span.kind is Kind.OPEN:
                opened[-1].inner.append(MarkPair(span, length))
                opened.append(opened[-1].inner[-1])
            elif span.kind is Kind.CLOSE:
                pair = opened.pop()
                pair.closing, pair.end = span, length
            elif index in footnotes:  # It closes a pair around its word, and so follows that.
                start = length - len(parts[-1].rpartition(" ")[2])
                opened[-1].inner.append(MarkPair(Span(Kind.OPEN, ""), start, span, length))
            elif span.kind is Kind.TEXT:
                part = _SPACES.sub(_one_space, span.text.lstrip() if after_space else span.text)
                if not part.isprintable():  # Of all spaces, only the ordinary one is printable.
                    for space in _SPECIAL_SPACE.finditer(part):
                        self._special_spaces[length + space.start()] = space[0]
                    part = _SPECIAL_SPACE.sub(" ", part)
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
        if not self._protected:
            return tokens
        numbers = itertools.count()
        for position, token in enumerate(tokens):
            if PROTECTED not in token:
                continue
            previous = tokens[position - 1]
            follows_mark = position and not is_word(previous) and not is_closing_mark(previous)
            if follows_mark and token.startswith(GLUE):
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
        if not self._protected:
            return list(tokens)

        def text(substitute: regex.Match[str]) -> str:
            span = self._protected[int(substitute[1])]
            return span.name if is_source and span.kind is Kind.TERM else span.text

        return [_SUBSTITUTE.sub(text, token) if PROTECTED in token else token for token in tokens]

    def _prose_of(self, token: str) -> str:
        """Returns the token's source text, in which a protected span counts for nothing."""
        return _SUBSTITUTE.sub(self._term_of, token) if PROTECTED in token else token

    def _term_of(self, substitute: regex.Match[str]) -> str:
        span = self._protected[int(substitute[1])]
        return span.name if span.kind is Kind.TERM else ""

    def cased_segments(self, translations: Sequence[Sentence]) -> list[LinkedSegment]:
        """Returns each source segment together with its output, whose capitals are restored."""
        capitals, segments = Capitals(self._pipeline, self._direction), []
        for sources, outputs in zip(self.sentences, translations, strict=True):
            outputs = list(map(self._without_double_stop, outputs))
            cased = capitals.restored(outputs, sources, self._prose_of)
            for source, output, cased_output in zip(sources, outputs, cased, strict=True):
                segments.append(LinkedSegment(source, cased_output, self._linker(source, output)))
                capitals.copy_initial_capitals(segments[-1])
                capitals.copy_all_capitals(segments[-1])
        return segments

    def _linker(self, source: list[str], output: list[str]) -> Callable[[], list[TokenLink]]:
        """Returns a function that links the tokens when it is first called."""
        links: list[TokenLink] = []

        def link() -> list[TokenLink]:
            if not links:
                links.extend(link_words(source, output, self._pipeline, self._direction))
            return links

        return link

    def _without_double_stop(self, output: list[str]) -> list[str]:
        """Removes the full stop after an abbreviation, whose own stop also ends the sentence."""
        if len(output) < 2 or output[-1].strip(GLUE) != "." or not is_word(output[-2]):
            return output
        [last_word] = self.readable(output[-2:-1], is_source=False)
        is_abbreviation = last_word.endswith(".") and self._prose_of(output[-2]).strip(GLUE)
        return output[:-1] if is_abbreviation else output

    def translated_spans(self, segments: Sequence[LinkedSegment]) -> list[Span]:
        """Returns the translation as spans, with every protected span and pair of the source."""
        tokens = [token for segment in segments for token in segment.output]
        protected = [
            self._cased_span(substitute)
            for token in tokens
            if PROTECTED in token
            for substitute in _SUBSTITUTE.finditer(token)
        ]
        tokens = self._with_source_spacing(_without_numbers(tokens))
        text = self._pipeline.tokenizers[self._direction.target].detokenize(tokens)
        marks: list[Mark] = []
        if self._pairs or self._special_spaces:
            plain = [
                LinkedSegment(_without_numbers(source), _without_numbers(output), links)
                for source, output, links in segments
            ]
            placer = MarkPlacer(plain, self._text, text)
            marks += placer.place(self._pairs)
            text = self._with_special_spaces(self._with_capitals_in_quotes(text, marks), placer)
        spans = list(_interleaved(text, iter(protected), marks))
        if self._target.inverts_marks:
            spans = with_inverted_marks_in_quotes(spans)
        if self._accelerator:
            spans = self._accelerator.put_into(spans)
        return [Span(Kind.TEXT, self._leading_space), *spans, Span(Kind.TEXT, self._trailing_space)]

    def _with_special_spaces(self, text: str, placer: MarkPlacer) -> str:
        """Returns the translation with each no-break space of the source at the matching place."""
        characters = list(text)
        for offset, space in self._special_spaces.items():
            if (matching := placer.matching_space(offset)) is not None:
                characters[matching] = space
        return "".join(characters)

    def _with_capitals_in_quotes(self, text: str, marks: Sequence[Mark]) -> str:
        """Capitalises the first word of a quotation if it begins a sentence in the source.

        The model saw no quotation mark, so it could not know that a sentence begins there.
        """
        source, characters = self._pipeline.orthographies[self._direction.source], list(text)
        for pair, span, offset in marks:
            if span is pair.opening and span.name in QUOTES and offset < len(text):
                word = _WORD.match(self._text, pair.start)[1]
                follows_colon = self._text.endswith(": ", 0, pair.start)
                offset = min(_WORD.match(text, offset).start(1), len(text) - 1)
                capital = self._target.capitalised(text[offset])
                is_deliberate = source.is_usually_lower(word) or follows_colon
                if word[:1].isupper() and is_deliberate and len(capital) == 1:
                    characters[offset] = capital
        return "".join(characters)

    def _cased_span(self, substitute: regex.Match[str]) -> Span:
        """Returns a substitute's span. A translated term gets a capital if the substitute has."""
        span = self._protected[int(substitute[1])]
        is_translated = span.kind is Kind.TERM and span.text != span.name
        if is_translated and substitute[0][0].isupper() and span.text.split()[0].islower():
            return span._replace(text=self._target.capitalised(span.text))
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


def _footnotes(spans: Passage) -> set[int]:
    """Returns the indices of the protected spans that are attached to the end of a word.

    Such a span, like a footnote or "™", is not a word of its sentence, so the model does not see
    it. Its place among other protected spans is not fixed, so a document's own span qualifies only
    if it is the only one.
    """
    is_alone = sum(span.kind is Kind.PROTECTED and span.is_markup for span in spans) == 1
    found = set()
    for index, (before, span) in enumerate(itertools.pairwise(spans), 1):
        if span.kind is not Kind.PROTECTED or before.kind is not Kind.TEXT:
            continue
        after = text_of(spans[index + 1 : index + 3])
        if _ENDS_IN_LETTER(before.text) and _ENDS_WORD(after) and (is_alone or not span.is_markup):
            found.add(index)
    return found


def _one_space(spaces: regex.Match[str]) -> str:
    """Returns the first of the spaces that is not an ordinary one, or else an ordinary one."""
    return spaces[0].strip(" ")[:1] or " "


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

"""The text between two breaks, on its way to the model's segments and back to pieces."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import regex

from data_prep.common.direction import Direction
from data_prep.tokenization.casing import capitalised
from data_prep.tokenization.tokens import ALPHANUMERIC, GLUE, LETTER, PROTECTED
from data_prep.vocabulary.pipeline import TextPipeline, starts_in_lower_case
from unmt_tf.translation.markup.paired_marks import Linked, Mark, MarkPair, Placer
from unmt_tf.translation.markup.repairs import is_in_capitals
from unmt_tf.translation.markup.spans import Kind, Passage, Span, text_of
from unmt_tf.translation.markup.word_links import is_word, link_words

# A protected span's token has its number between letters, so that all rules take it for a word.
_STAND_IN = regex.compile(f"(?i)x{PROTECTED}([0-9]+){PROTECTED}x")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’‘ʼ`´](?=\p{L})")
_WORD = regex.compile(rf"{LETTER}*")
_SPACES = regex.compile(r"\s+")
_NAME_OR_NUMBER = (
    rf"(?:\p{{Lu}}{LETTER}++|[0-9]++(?:[.,:][0-9]++)*+)(?!{ALPHANUMERIC}|['’-]{LETTER})"
)
_LIST_ITEM = regex.compile(rf"(?<!{ALPHANUMERIC}|['’-]|[0-9][.,:]){_NAME_OR_NUMBER}")
_MIN_LIST = 3  # items


class TextRun:
    def __init__(self, pieces: Passage, pipeline: TextPipeline, direction: Direction) -> None:
        """`pieces` are paired, and hold no break."""
        self._pipeline, self._direction = pipeline, direction
        words = [piece for piece in pieces if piece.kind not in (Kind.OPEN, Kind.CLOSE)]
        whole = text_of(words)
        self._margins = whole[: len(whole) - len(whole.lstrip())], whole[len(whole.rstrip()) :]
        self._capital_first = not starts_in_lower_case(
            piece.name or piece.text for piece in words if piece.kind is not Kind.SPAN
        )
        self._spans: list[Span] = []
        self._pairs: list[MarkPair] = []
        self._text = self._read([part for piece in pieces for part in self._with_lists(piece)])
        tokens = pipeline.tokenizers[direction.source].tokenize(self._text)
        self.sources = pipeline.segments(self._with_stand_ins(tokens), direction.source)

    def _with_lists(self, piece: Span) -> Iterator[Span]:
        """A list of names or numbers becomes one span, so that it stays whole and in order."""
        if piece.kind is not Kind.TEXT:
            yield piece
            return
        text, position = piece.text, 0
        lists: list[list[regex.Match[str]]] = []
        for item in filter(self._is_copied, _LIST_ITEM.finditer(text)):
            if lists and text[lists[-1][-1].end() : item.start()] in (" ", ", "):
                lists[-1].append(item)
            else:
                lists.append([item])
        for first, *_, last in (items for items in lists if len(items) >= _MIN_LIST):
            names = text[first.start() : last.end()]
            yield Span(Kind.TEXT, text[position : first.start()])
            yield Span(Kind.TERM, names, names)
            position = last.end()
        yield Span(Kind.TEXT, text[position:])

    def _is_copied(self, item: regex.Match[str]) -> bool:
        word, language = item[0].lower(), self._direction.source
        lexicon = self._pipeline.lexicons[language].words
        if word[0].isdigit() or lexicon.get(word) == word:
            return True
        return word not in lexicon and word not in self._pipeline.codecs[language].word_ids

    def _read(self, pieces: Passage) -> str:
        """The text for the tokenizer. Notes the spans, and where each pair begins and ends."""
        parts, length, after_space = [], 0, True
        opened = [MarkPair(Span(Kind.OPEN, ""), 0, inner=self._pairs)]
        for piece in pieces:
            part = ""
            if piece.kind is Kind.OPEN:
                opened[-1].inner.append(MarkPair(piece, length))
                opened.append(opened[-1].inner[-1])
            elif piece.kind is Kind.CLOSE:
                pair = opened.pop()
                pair.closing, pair.end = piece, length
            elif piece.kind is Kind.TEXT:
                part = _SPACES.sub(" ", piece.text)
                part = part.lstrip(" ") if after_space else part
            else:
                part = PROTECTED
                self._spans.append(piece)
            if part:
                parts.append(part)
                length, after_space = length + len(part), part[-1] == " "
        text = "".join(parts).rstrip(" ")
        apostrophe = self._pipeline.apostrophes[self._direction.source]
        return _APOSTROPHE.sub(apostrophe, text) if apostrophe else text

    def _with_stand_ins(self, tokens: list[str]) -> list[str]:
        numbers = itertools.count()
        for position, token in enumerate(tokens):
            if PROTECTED not in token:
                continue
            if position and token.startswith(GLUE) and not is_word(tokens[position - 1]):
                tokens[position - 1] += GLUE  # As before a word, the mark takes the glue.
                token = token[1:]
            first, *rest = token.split(PROTECTED)
            stand_ins = (f"x{PROTECTED}{next(numbers)}{PROTECTED}x{after}" for after in rest)
            tokens[position] = first + "".join(stand_ins)
        return tokens

    def shown(self, tokens: Sequence[str], is_source: bool) -> list[str]:
        """With the spans' text in place of their stand-ins."""

        def text(stand_in: regex.Match[str]) -> str:
            span = self._spans[int(stand_in[1])]
            return span.name if is_source and span.kind is Kind.TERM else span.text

        return [_STAND_IN.sub(text, token) if PROTECTED in token else token for token in tokens]

    def linked(self, outputs: Sequence[list[str]]) -> list[Linked]:
        """The segments with their translations, which get their case."""
        pipeline, direction = self._pipeline, self._direction
        tokens = [token for output in outputs for token in output]
        cased = iter(pipeline.cased(tokens, direction.target, self._capital_first))
        segments = []
        for source, output in zip(self.sources, outputs, strict=True):
            links = functools.partial(link_words, source, output, pipeline, direction)
            segment = Linked(
                source, [*itertools.islice(cased, len(output))], functools.cache(links)
            )
            for position in self._in_capitals(segment):
                if PROTECTED not in segment.output[position]:
                    segment.output[position] = segment.output[position].upper()
            segments.append(segment)
        return segments

    def _in_capitals(self, segment: Linked) -> Sequence[int]:
        """The output's positions. A word that is usually written so, as "EU" is, does not count."""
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

    def pieces(self, segments: Sequence[Linked]) -> list[Span]:
        """The translation, with every span and pair of the source."""
        tokens = [token for segment in segments for token in segment.output]
        spans = [
            self._cased_span(stand_in)
            for token in tokens
            if PROTECTED in token
            for stand_in in _STAND_IN.finditer(token)
        ]
        tokens = self._spaced(_without_numbers(tokens))
        text = self._pipeline.tokenizers[self._direction.target].detokenize(tokens)
        marks: list[Mark] = []
        if self._pairs:
            plain = [
                Linked(_without_numbers(source), _without_numbers(output), links)
                for source, output, links in segments
            ]
            marks += Placer(plain, self._text, text).place(self._pairs)
            text = self._with_capitals_in_quotes(text, marks)
        before, after = (Span(Kind.TEXT, margin) for margin in self._margins)
        return [before, *_interleaved(text, iter(spans), marks), after]

    def _with_capitals_in_quotes(self, text: str, marks: Sequence[Mark]) -> str:
        """The model saw no quotation mark, and so could not know that a sentence begins there."""
        codec, characters = self._pipeline.codecs[self._direction.source], list(text)
        for pair, piece, offset in marks:
            if piece is pair.opening and piece.name.endswith("quote") and offset < len(text):
                word = _WORD.match(self._text, pair.start)[0]
                is_plain = word.lower() in codec.word_ids and word.lower() not in codec.casing.forms
                follows_colon = self._text.endswith(": ", 0, pair.start)
                capital = text[offset].title()
                if word[:1].isupper() and (is_plain or follows_colon) and len(capital) == 1:
                    characters[offset] = capital
        return "".join(characters)

    def _cased_span(self, stand_in: regex.Match[str]) -> Span:
        span = self._spans[int(stand_in[1])]
        is_translated = span.kind is Kind.TERM and span.text != span.name
        if is_translated and stand_in[0][0].isupper() and span.text.split()[0].islower():
            return span._replace(text=capitalised(span.text))
        return span

    def _spaced(self, tokens: list[str]) -> list[str]:
        """No word is glued to an address or the like that stood free in the source."""
        if not self._spans:
            return tokens
        around = self._text.split(PROTECTED)
        number = 0
        for position, token in enumerate(tokens):
            if token.strip(GLUE) == PROTECTED and self._spans[number].kind is Kind.SPAN:
                if position and around[number].endswith(" "):
                    tokens[position - 1] = tokens[position - 1].removesuffix(GLUE)
                following = "".join(tokens[position + 1 : position + 2])
                joins_a_word = is_word(following) or following.endswith(GLUE)
                if joins_a_word and not any(map(is_word, around[number + 1].split(" ")[0])):
                    tokens[position + 1] = following.removeprefix(GLUE)
            number += token.count(PROTECTED)
        return tokens


def _without_numbers(tokens: Sequence[str]) -> list[str]:
    """Spans keep their order, so one character will do for any."""
    return [_STAND_IN.sub(PROTECTED, token) if PROTECTED in token else token for token in tokens]


def _interleaved(text: str, spans: Iterator[Span], marks: Sequence[Mark]) -> Iterator[Span]:
    position = 0
    for _, mark, offset in [*marks, (None, None, len(text))]:
        first, *rest = text[position:offset].split(PROTECTED)
        yield Span(Kind.TEXT, first)
        for after in rest:
            yield from (next(spans), Span(Kind.TEXT, after))
        if mark:
            yield mark
        position = offset

"""Restores the capitals of a translation, from the source and from the target language's habits."""

from collections.abc import Callable, Sequence

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.orthography import mark_class
from data_prep.vocabulary.pipeline import TextPipeline, starts_in_lower_case
from unmt_tf.translation.markup.closing_marks import is_inverted_mark
from unmt_tf.translation.markup.paired_marks import LinkedSegment
from unmt_tf.translation.markup.sentences import Sentence, is_closing_mark
from unmt_tf.translation.markup.word_links import is_word

# A language with this many times another's share of capitalised words gives all nouns a capital.
_NOUN_CAPITALS_RATIO = 2.0


class Capitals:
    """Handles the capitals of one direction, before and after the model."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._source, self._target = (pipeline.orthographies[language] for language in direction)
        self._source_codec, target_codec = (pipeline.codecs[language] for language in direction)
        self._usual_forms = {} if target_codec.keeps_case else target_codec.casing.forms
        self._is_close_pair = pipeline.edits_drafts
        # "¿" usually opens a sentence, but it is the sentence that has the capital.
        self._openers = {mark for mark in target_codec.casing.openers if not is_inverted_mark(mark)}

    def for_model(self, source: Sequence[str]) -> list[str]:
        """Returns a segment without the capitals that would mislead the model.

        A cased vocabulary would spell a sentence in all capitals letter by letter, and a word with
        a capital after "¿" would be taken for a name.
        """
        codec = self._source_codec
        tokens = self._source.as_known(source)
        if is_in_capitals(source):
            words = (token.lower() if self._source.knows(token) else token for token in tokens)
            return [codec.casing.forms.get(word, word) for word in words]
        if codec.keeps_case or not any(map(is_inverted_mark, tokens)):
            return tokens
        for position, token in enumerate(tokens[1:], 1):
            if token.istitle() and is_inverted_mark(tokens[position - 1]):
                lower = token.lower()
                is_word_of_text = self._source.knows(token) or lower in codec.listed_words()
                tokens[position] = (
                    codec.casing.forms.get(lower, lower) if is_word_of_text else token
                )
        return tokens

    def restored(
        self, outputs: Sentence, sources: Sentence, prose_of: Callable[[str], str]
    ) -> Sentence:
        """Returns the output of each of a sentence's segments, with its capitals.

        `prose_of` returns the source text of a token, which is empty for a protected span.
        """
        restored: Sentence = []
        needs_capital, is_first = False, True
        for index, (output, source) in enumerate(zip(outputs, sources, strict=True)):
            if words := list(map(prose_of, filter(is_word, source))):
                if is_first:
                    needs_capital, is_first = _begins_with_capital(words, sources), False
                elif words[0][:1].islower() and not any(map(is_word, sources[index - 1])):
                    needs_capital = False  # It follows a quotation mark, a bracket or a dash.
                elif mark_class(sources[index - 1][-1]) != ";" and words[0].istitle():
                    needs_capital |= self._source.is_usually_lower(words[0])  # reported speech
            restored.append([])
            for position, token in enumerate(output):
                form = self._usual_forms.get(token) or self._target.respelled(token)
                if position and output[position - 1][-1].isdigit() and token in source:
                    form = token  # A unit keeps its case.
                if form.isalnum() or form.strip(GLUE)[:1].isalnum():
                    if needs_capital and form.islower() and "." not in form[:-1]:  # not a URL
                        form = self._with_capital(form)
                    needs_capital = False
                elif token in self._openers:  # A stop inside a segment is an abbreviation's.
                    needs_capital |= position == len(output) - 1 or not is_closing_mark(token)
                restored[-1].append(form)
        return restored

    def _with_capital(self, token: str) -> str:
        word = token.removeprefix(GLUE)
        return token[: len(token) - len(word)] + self._target.capitalised(word)

    def copy_initial_capitals(self, segment: LinkedSegment) -> None:
        """Between close languages, gives a word a capital if its source has one, and only then.

        This keeps the names and titles that consist of ordinary words. A segment's first word does
        not count, nor does a noun where all nouns have a capital. An unchanged word has further
        capitals only if its source does. The method changes `segment.output`.
        """
        if not self._is_close_pair:
            return
        shares = self._source.share_capitalised, self._target.share_capitalised
        source_marks_nouns = shares[0] > _NOUN_CAPITALS_RATIO * shares[1]
        target_marks_nouns = shares[1] > _NOUN_CAPITALS_RATIO * shares[0]
        first_source, first_output = (
            next((position for position, token in enumerate(tokens) if is_word(token)), 0)
            for tokens in (segment.source, segment.output)
        )
        if _is_lower_after(first_source, segment.source) and _is_lower_after(
            first_output, segment.output
        ):
            return  # This shortcut is only for speed.
        for link in segment.links():
            source, output = segment.source[link.source], segment.output[link.output]
            is_acronym = _has_inner_capital(source) or _has_inner_capital(output)
            if is_acronym and source.lower() == output.lower():
                segment.output[link.output] = source
            elif not link.is_certain or link.source == first_source or link.output == first_output:
                continue
            elif source.istitle() and output.islower():
                if not source_marks_nouns or self._source.is_usually_lower(source):
                    segment.output[link.output] = self._with_capital(output)
            elif source.islower() and output.istitle() and not target_marks_nouns:
                segment.output[link.output] = self._target.respelled(output.lower())

    def copy_all_capitals(self, segment: LinkedSegment) -> None:
        """Puts each output token into all capitals if its source is, changing `segment.output`.

        A word that is usually written in capitals, such as "EU", does not count.
        """
        positions: Sequence[int] = range(len(segment.output))
        if not is_in_capitals(segment.source):
            usual = self._source_codec.casing.forms
            stressed = {
                position
                for position, token in enumerate(segment.source)
                if token.isupper() and is_in_capitals([token]) and usual.get(token.lower()) != token
            }
            links = segment.links() if stressed else []
            positions = [link.output for link in links if link.source in stressed]
        for position in positions:
            if PROTECTED not in segment.output[position]:
                segment.output[position] = self._target.upper(segment.output[position])


def _begins_with_capital(words: Sequence[str], sentence: Sentence) -> bool:
    """Returns whether a sentence wants a capital, given the source text of its first words.

    A number or a placeholder has no case, so a sentence that opens with one is judged by its end.
    """
    is_closed = any(map(is_closing_mark, sentence[-1]))
    return not starts_in_lower_case(words) or (is_closed and not words[0].strip(GLUE)[:1].isalpha())


def _is_lower_after(first: int, tokens: Sequence[str]) -> bool:
    """Returns whether there is no capital after the first letter of the token at `first`."""
    rest = "".join(tokens[first:]).lstrip(GLUE)[1:]
    return rest == rest.lower()


def _has_inner_capital(token: str) -> bool:
    return PROTECTED not in token and any(map(str.isupper, token.lstrip(GLUE)[1:]))


def is_in_capitals(tokens: Sequence[str]) -> bool:
    """Returns whether the tokens are in all capitals. A single capital letter does not count."""
    if tokens and tokens[len(tokens) // 2].islower() and PROTECTED not in tokens[len(tokens) // 2]:
        return False  # This shortcut is only for speed.
    letters = "".join(token for token in tokens if PROTECTED not in token)
    return letters.isupper() and sum(map(str.isupper, letters)) > 1

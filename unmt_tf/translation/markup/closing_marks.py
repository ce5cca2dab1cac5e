"""Gives each translated sentence the closing mark of its source, as the target language writes it.

A model may turn a question into a statement, end a sentence early, or misplace a "¿".
"""

import itertools

import regex

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, once_per_token
from data_prep.vocabulary.orthography import Orthography, mark_class
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.markup.sentences import Sentence, is_closing_mark
from unmt_tf.translation.markup.spans import PUNCTUATION_PAIRS, Kind, Passage, Span
from unmt_tf.translation.markup.word_links import is_word

_INVERTED = {"?": "¿", "!": "¡"}
_ATTACHED_MARKS = regex.compile(rf"(?<=.)[\p{{Terminal_Punctuation}}…]+{GLUE}?$")
_UNCLOSED_INVERTED = regex.compile(r"(?r)[¿¡]++(?=[^?!]*$)")


@once_per_token
def is_inverted_mark(token: str) -> bool:
    """Returns whether the token is "¿" or "¡"."""
    return token.strip(GLUE) in _INVERTED.values()


class ClosingMarks:
    """Corrects the marks that begin and end the sentences of one direction."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._source, self._target = (pipeline.orthographies[language] for language in direction)
        self._lexicon = pipeline.lexicons[direction.source]
        self._glue = "" if pipeline.tokenizer == "moses" else GLUE

    def corrected(self, outputs: Sentence, sources: Sentence) -> Sentence:
        """Returns the output of each of a sentence's segments, with the right marks."""
        last = max((i for i, source in enumerate(sources) if any(map(is_word, source))), default=0)
        corrected = [
            self._segment(output, source, index == last) if any(map(is_word, source)) else output
            for index, (output, source) in enumerate(zip(outputs, sources, strict=True))
        ]
        return self._with_inverted_marks(corrected)

    def _segment(self, output: list[str], source: list[str], is_last: bool) -> list[str]:
        """Returns a segment's output with the source's final marks, and no earlier sentence end.

        The model may choose between a comma, a semicolon and a colon, unless a colon comes last.
        """
        source_words, source_marks = _split_final_marks(source)
        words, marks = _split_final_marks(output)
        words = self._without_early_ends(words, source_words)
        if not source_marks:
            return words
        if self._is_greek_question_mark(marks, source_marks):
            return words + marks
        has_own_marks = bool(marks) or mark_class(source_marks[-1]) in ("", ",")
        is_fixed = is_last and (not marks or mark_class(source_marks[-1]) not in (",", ";"))
        if has_own_marks and not is_fixed and not any(map(is_closing_mark, marks + source_marks)):
            return words + marks
        if words[-1] not in source and not self._target.knows(words[-1]):
            words[-1] = _ATTACHED_MARKS.sub("", words[-1])  # Subwords can attach a mark to a word.
        return words + self._in_target_script(source_marks)

    def _is_greek_question_mark(self, marks: list[str], source_marks: list[str]) -> bool:
        """Returns whether model and lexicon agree that one language's ";" is the other's "?"."""
        classes = set(map(mark_class, marks + source_marks))
        return classes == {";", "?"} and marks == list(map(self._lexicon.translate, source_marks))

    def _without_early_ends(self, words: list[str], source: list[str]) -> list[str]:
        """Removes the closing marks that the source does not have inside, and doubled commas.

        The stop of an abbreviation stays. Between two words, an invented mark becomes a comma.
        """
        if not any(map(mark_class, words)) and not any(map(is_closing_mark, words)):
            return words
        pairs = itertools.pairwise(["", *source])
        inner = [(word, mark) for word, mark in pairs if is_closing_mark(mark)]
        allowed = sum(not _is_abbreviated(word, mark, self._source) for word, mark in inner)
        comma = None if inner else self._target.usual_marks.get(",")
        kept: list[str] = []
        for token, following in zip(words, [*words[1:], ""], strict=True):
            if token.isalnum():
                kept.append(token)
                continue
            previous = kept[-1] if kept else ""
            if not is_closing_mark(token):
                if not (mark_class(token) == "," and mark_class(previous) in (",", ";", ":")):
                    kept.append(token)
            elif _is_abbreviated(previous, token, self._target):
                kept.append(token)
            elif allowed:
                kept.append(token)
                allowed -= 1
            elif comma and is_word(previous) and is_word(following):
                kept.append(comma)
        return kept

    def _in_target_script(self, marks: list[str]) -> list[str]:
        """Returns the source's marks with the target's characters and its habit of spacing."""
        if sum(token.strip(GLUE) == "." for token in marks) > 1:  # an ellipsis
            return marks
        translated = []
        for position, token in enumerate(marks):
            usual = self._target.usual_marks.get(mark_class(token), token)
            usual_in_source = self._source.usual_marks.get(mark_class(token), "")
            is_attached = token.startswith(GLUE)
            if position or is_attached != usual_in_source.startswith(GLUE):
                usual = GLUE * is_attached + usual.removeprefix(GLUE)
            translated.append(usual)
        return translated

    def _with_inverted_marks(self, outputs: Sentence) -> Sentence:
        """Returns a sentence's segments with "¿" and "¡" only where the target language has them.

        They go to the start of the sentence or of its reported speech. A mark that the model wrote
        after a comma, as in "Pero, ¿dónde?", shows a later start.
        """
        tokens_in_order = itertools.chain(*outputs)
        if not self._target.inverts_marks and not any(map(is_inverted_mark, tokens_in_order)):
            return outputs
        corrected: Sentence = []
        start: tuple[list[str], int] | None = None  # a corrected segment, and a position in it
        for output, following in zip(outputs, [*outputs[1:], []], strict=True):
            if not any(map(is_word, output)):
                corrected.append(output)
                start = None
                continue
            tokens: list[str] = []
            for token in output:
                follows = mark_class(tokens[-1]) if tokens else ""
                if follows in (":", ";") or (follows == "," and is_inverted_mark(token)):
                    start = None
                if not is_inverted_mark(token):
                    start = start or ((tokens, len(tokens)) if is_word(token) else None)
                    tokens.append(token)
            corrected.append(tokens)
            marks = _split_final_marks(tokens)[1] + [
                *itertools.takewhile(is_closing_mark, following)
            ]
            classes = list(dict.fromkeys(map(mark_class, marks)))
            if start and self._target.inverts_marks:
                segment, position = start
                for mark in filter(_INVERTED.__contains__, classes):
                    segment.insert(position, _INVERTED[mark] + self._glue)
            if set(classes) - {",", ""}:
                start = None
        return corrected


def _is_abbreviated(word: str, mark: str, orthography: Orthography) -> bool:
    return mark.strip(GLUE) == "." and orthography.is_abbreviation(word.strip(GLUE))


def _split_final_marks(tokens: list[str]) -> tuple[list[str], list[str]]:
    """Returns the tokens up to the last word, and those after it."""
    end = len(tokens)
    while end and not is_word(tokens[end - 1]):
        end -= 1
    return tokens[:end], tokens[end:]


def with_inverted_marks_in_quotes(translation: Passage) -> list[Span]:
    """Moves a "¿" or "¡" into the quotation marks or brackets that hold its closing mark.

    Those were hidden, so `He said, "Who?"` looked like one question.
    """
    spans = list(translation)
    unclosed: tuple[int, regex.Match[str]] | None = None  # a span's index, and the mark in it
    opened: list[int] = []
    for index, span in enumerate(spans):
        if span.kind is Kind.OPEN:
            opened.append(index)
        elif span.kind is Kind.CLOSE:
            opened.pop()
        elif span.kind is Kind.TEXT:
            if unclosed and ("?" in span.text or "!" in span.text):
                holder, mark = unclosed
                quotes = [i for i in opened if i > holder and spans[i].name in PUNCTUATION_PAIRS]
                if quotes:
                    _move(spans, holder, mark[0], quotes[-1])
                unclosed = None
            if found := _UNCLOSED_INVERTED.search(span.text):
                unclosed = index, found
    return spans


def _move(spans: list[Span], holder: int, marks: str, opening: int) -> None:
    """Moves the last `marks` of the span at `holder` to the end of the span at `opening`."""
    before, _, after = spans[holder].text.rpartition(marks)
    spans[holder] = spans[holder]._replace(text=before + after)
    spans[opening] = spans[opening]._replace(text=spans[opening].text + marks)

"""Cuts a text run's tokens into sentences, and each sentence into the segments that a model reads.

Training joins a very short sentence to the next one. Translation does not, because each sentence
must keep its own closing mark and capital.
"""

import itertools
from collections.abc import Iterator, Sequence

import regex

from data_prep.tokenization.tokens import GLUE, PROTECTED, once_per_token
from data_prep.vocabulary.orthography import Orthography
from data_prep.vocabulary.pipeline import TextPipeline, starts_in_lower_case
from unmt_tf.translation.markup.spans import PUNCTUATION_PAIRS, QUOTES, Kind, Passage, Span
from unmt_tf.translation.markup.word_links import is_word

Sentence = list[list[str]]  # the tokens of each of its segments

_CLOSING_MARK = regex.compile(rf"{GLUE}?[\p{{Sentence_Terminal}}…]++{GLUE}?")
_HAS_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}…]").search
_MAX_LABEL_TOKENS = 3  # This counts the colon. More words would often be a clause.
_MAX_QUOTED_SPANS = 5  # A quotation with more parts than this is not a mere word or phrase.


@once_per_token
def is_closing_mark(token: str) -> bool:
    """Returns whether the token is a full stop, a question or exclamation mark, or an ellipsis."""
    return not token.isalnum() and bool(_CLOSING_MARK.fullmatch(token))


def split_sentences(tokens: list[str], pipeline: TextPipeline, language: int) -> list[Sentence]:
    """Returns the sentences of a text run's tokens."""
    sentences = []
    for start, marks, stop in _sentence_ranges(tokens, pipeline.orthographies[language]):
        # A footnote after the closing mark is a segment of its own, so that it stays there.
        end = next((i for i in range(marks, stop) if PROTECTED in tokens[i]), stop)
        # The tokenizer would cut at the stops inside the sentence, so it is shown words instead.
        shown = ["x" if is_closing_mark(token) else token for token in tokens[start:marks]]
        parts = _cut_at_colons(shown + tokens[marks:end])
        lengths = (len(segment) for part in parts for segment in pipeline.segments(part, language))
        cuts = [*itertools.accumulate(lengths, initial=start), stop]
        sentences.append([tokens[i:j] for i, j in itertools.pairwise(cuts) if i < j])
    return sentences


def _cut_at_colons(tokens: list[str]) -> Iterator[list[str]]:
    """Yields the tokens cut after a label such as "Price:", and after a colon before a capital."""
    start = 0
    for index, (token, following) in enumerate(itertools.pairwise(tokens), 1):
        if token not in (":", f"{GLUE}:"):
            continue
        is_label = index <= _MAX_LABEL_TOKENS and all(map(is_word, tokens[: index - 1]))
        if following[0].isupper() or (is_label and index > 1 and is_word(following)):
            yield tokens[start:index]
            start = index
    yield tokens[start:]


def _sentence_ranges(tokens: list[str], source: Orthography) -> Iterator[tuple[int, int, int]]:
    """Yields where each sentence starts, where its closing marks start, and where it stops."""
    has_capitals = not starts_in_lower_case(token for token in tokens if PROTECTED not in token)
    start = stop = 0
    has_word = False
    for index, token in enumerate(tokens):
        if index < stop:
            continue
        has_word = has_word or is_word(token)
        if not has_word or not is_closing_mark(token):
            continue
        stop = index + 1
        while stop < len(tokens) and _belongs_to_mark(tokens[stop]):
            stop += 1
        following = (tokens[i].strip(GLUE) for i in range(stop, len(tokens)) if is_word(tokens[i]))
        next_word = next(following, "")
        if not next_word or _ends_sentence(
            tokens, range(index, stop), next_word, source, has_capitals
        ):
            yield start, index, stop
            start, has_word = stop, False
    if start < len(tokens):
        yield start, len(tokens), len(tokens)


def _belongs_to_mark(token: str) -> bool:
    """Returns whether a token after a closing mark is still a part of that sentence."""
    is_attached = token.startswith(GLUE) and (PROTECTED in token or not is_word(token))
    return is_attached or is_closing_mark(token) or token == "»"


def _ends_sentence(
    tokens: Sequence[str], marks: range, next_word: str, source: Orthography, has_capitals: bool
) -> bool:
    """Returns whether the tokens `marks` end a sentence, although `next_word` follows them."""
    written = "".join(tokens[marks.start : marks.stop])
    bare = written.replace(GLUE, "")
    if bare[0] not in ".…":
        return True
    is_lower = next_word[0].islower() and PROTECTED not in next_word
    if written.endswith(GLUE) or bare[-1] in ",;:" or (is_lower and has_capitals):
        return False
    word = tokens[marks.start - 1].strip(GLUE)
    if bare != "." or not source.is_abbreviation(word) or source.starts_sentence(next_word):
        return True
    # A number or a letter such as "I" is often the last word of a sentence.
    may_be_last = (word.isdigit() or len(word) == 1) and not source.is_learned_abbreviation(word)
    return may_be_last and next_word[0].isupper() and source.is_usually_lower(next_word)


def with_speech_apart(spans: Passage) -> list[Span]:
    """Returns the spans, which have been through `paired`, with a break before each quoted speech.

    Speech follows a comma or a colon, begins with a capital and ends in punctuation. It is a
    sentence of its own, which the model could not tell with the quotation marks hidden.
    """
    openings, opened = set(), []
    for index, span in enumerate(spans):
        if span.kind is Kind.OPEN:
            opened.append(index)
        elif span.kind is Kind.CLOSE and (first := opened.pop()) and span.name in QUOTES:
            is_introduced = spans[first - 1].text.rstrip().endswith((",", ":"))
            has_capital = spans[first + 1].text.lstrip("¿¡")[:1].isupper()
            if is_introduced and has_capital and _HAS_PUNCTUATION(spans[index - 1].text[-1:]):
                openings.add(first)
    apart = []
    for index, span in enumerate(spans):
        apart += [Span(Kind.BREAK, ""), span] if index in openings else [span]
    return apart


def with_speech_marks_as_text(spans: Passage) -> list[Span]:
    """Returns the spans with brackets and the quotation marks of speech as prose.

    The prose tokenizer ends a segment at those, as it did in training. The marks around a mere word
    or phrase, which has no punctuation, stay hidden, so that their sentence is translated whole.
    """
    marks = [i for i, span in enumerate(spans) if _is_punctuation_half(span)]
    hidden: set[int] = set()
    for first, last in itertools.pairwise(marks):
        opening, closing = spans[first], spans[last]
        is_pair = opening.name == closing.name and opening.name in QUOTES and first not in hidden
        if not is_pair or opening.kind is Kind.CLOSE or closing.kind is Kind.OPEN:
            continue
        inside = spans[first + 1 : last]
        texts = (span.text for span in inside if span.kind is Kind.TEXT)
        if len(inside) <= _MAX_QUOTED_SPANS and not any(map(_HAS_PUNCTUATION, texts)):
            hidden |= {first, last}
    shown = set(marks) - hidden
    return [Span(Kind.TEXT, span.text) if i in shown else span for i, span in enumerate(spans)]


def _is_punctuation_half(span: Span) -> bool:
    is_half = span.kind not in (Kind.TEXT, Kind.TERM)
    return is_half and not span.is_markup and span.name in PUNCTUATION_PAIRS

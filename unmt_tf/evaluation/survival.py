"""Counts how often a translation keeps what BLEU hardly notices: names, numbers and negation."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

import regex
from anyascii import anyascii
from rapidfuzz.distance import Indel

from data_prep.common.direction import Direction
from data_prep.common.normalization import normalise
from data_prep.tokenization.loops import looping_words
from data_prep.vocabulary.pipeline import TextPipeline

_WORD = regex.compile(r"\p{L}{2,}")
_NUMERAL = regex.compile(r"\p{Nd}+")
_MIN_NAME_SIMILARITY = 0.75  # of a name and the reference's form of it
# A translation is cut or padded if its letters lie outside these multiples of both the source's and
# the reference's, by more than a margin.
_MIN_LENGTH, _MAX_LENGTH, _LENGTH_MARGIN = 0.5, 1.5, 10

# By kind: for each sentence that counts, by its index, whether the translation passes.
Verdicts = dict[str, dict[int, bool]]


class Reader(NamedTuple):
    """Finds the negation and the values of the number words in a line of one language."""

    is_negated: Callable[[str], bool]
    number_values: Callable[[str], Set[str]]


def survival(
    sources: Sequence[str],
    hypotheses: Sequence[str],
    references: Sequence[str],
    readers: Sequence[Reader] = (),
) -> dict[str, dict[str, int]]:
    """Returns, for each kind of `verdicts`, how many "sentences" count and how many are "kept"."""
    return {
        kind: {"sentences": len(passes), "kept": sum(passes.values())}
        for kind, passes in verdicts(sources, hypotheses, references, readers).items()
    }


def verdicts(
    sources: Sequence[str],
    hypotheses: Sequence[str],
    references: Sequence[str],
    readers: Sequence[Reader] = (),
) -> Verdicts:
    """Judges each sentence, wherever its source and its reference agree.

    The kinds are "names", "numerals" and "form". With `readers` for the source and the target
    language, there are also "number_words", "negations" and "affirmations". A name is a capitalised
    word that neither text has in lower case.
    """
    words = {word for line in (*sources, *references) for word in _WORD.findall(line)}
    names = {word for word in words if word[0].isupper() and word.lower() not in words}
    kinds = ["names", "numerals", *["number_words", "negations", "affirmations"] * bool(readers)]
    found: Verdicts = {kind: {} for kind in [*kinds, "form"]}
    for index, lines in enumerate(zip(sources, hypotheses, references, strict=True)):
        source, hypothesis, reference = lines
        if forms := _name_forms(source, reference, names):
            written = _WORD.findall(hypothesis)
            found["names"][index] = all(
                any(word.startswith(pair) for word in written) for pair in forms
            )
        in_source, in_hypothesis, in_reference = (set(_NUMERAL.findall(line)) for line in lines)
        if expected := in_source & in_reference:
            found["numerals"][index] = expected <= in_hypothesis
        found["form"][index] = _is_well_formed(*lines)
        if not readers:
            continue
        of_source, of_target = readers
        if values := of_source.number_values(source) & of_target.number_values(reference):
            as_digits = {digits + end for digits in in_hypothesis for end in ("", ".")}
            as_words = of_target.number_values(hypothesis) | of_source.number_values(hypothesis)
            found["number_words"][index] = values <= as_digits | as_words
        is_negated = of_source.is_negated(source)
        if is_negated == of_target.is_negated(reference):
            kind = "negations" if is_negated else "affirmations"
            found[kind][index] = is_negated == of_target.is_negated(hypothesis)
    return found


def readers_of(pipeline: TextPipeline, direction: Direction) -> list[Reader]:
    """Returns readers that use the words that the model learned, or none if it learned none."""

    def reader(language: int) -> Reader:
        words = pipeline.meaning[language]

        def tokens_of(line: str) -> list[str]:
            return pipeline.tokenizers[language].tokenize(normalise(line))

        return Reader(
            lambda line: any(map(words.is_negation, tokens_of(line))),
            lambda line: {number.value for number in words.numbers_in(tokens_of(line))},
        )

    return list(map(reader, direction)) if pipeline.meaning else []


def _name_forms(source: str, reference: str, names: Set[str]) -> list[tuple[str, str]]:
    """Returns each of the source's names that the reference has too, with its form there."""
    candidates = [word for word in _WORD.findall(reference) if word in names]
    forms = []
    for name in names & set(_WORD.findall(source)):
        scored = [(Indel.normalized_similarity(name, c, processor=anyascii), c) for c in candidates]
        similarity, form = max(scored, default=(0.0, ""))
        if similarity >= _MIN_NAME_SIMILARITY:
            forms.append((name, form))
    return forms


def _is_well_formed(source: str, hypothesis: str, reference: str) -> bool:
    """Returns whether the hypothesis has no loop, and is neither cut short nor padded."""
    words = [regex.findall(r"\w+", line.lower()) for line in (hypothesis, source, reference)]
    own_loop, *loops = map(looping_words, words)
    letters, *others = (sum(map(len, line)) for line in words)
    shortest = _MIN_LENGTH * min(others) - _LENGTH_MARGIN / 2
    longest = _MAX_LENGTH * max(others) + _LENGTH_MARGIN
    return own_loop <= max(loops) and shortest <= letters <= longest

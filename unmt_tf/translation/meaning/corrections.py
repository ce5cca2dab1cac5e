"""Corrects the faults that no hypothesis of the model avoids, by editing the best one."""

from collections.abc import Sequence

from data_prep.tokenization.casing import is_mark
from data_prep.tokenization.tokens import GLUE
from unmt_tf.translation.markup.word_links import is_word, link_words
from unmt_tf.translation.meaning.check import Faults, MeaningCheck
from unmt_tf.translation.meaning.fixed_words import Kind


def corrected(
    check: MeaningCheck, source: Sequence[str], output: Sequence[str], faults: Faults
) -> list[str]:
    """Returns the output with its lost words put in, and its invented ones taken out."""
    slots = [[token] for token in output]  # Each token's replacement, so that positions hold.
    links = link_words(source, output, check.pipeline, check.direction)

    def place_of(source_position: int) -> int:
        """Returns the output position of that source word, or of the next one that has any."""
        later = (link.output for link in links if link.source >= source_position)
        position = next(later, len(output) - 1)
        while position > 0 and output[position].startswith(GLUE) and is_word(output[position]):
            position -= 1  # A word is not parted from its suffix.
        return position

    def insert(position: int, tokens: list[str]) -> None:
        slots[position] = tokens + slots[position]

    free = list(faults.invented)
    for position in free:
        slots[position] = []
    tokenize = check.pipeline.tokenizers[check.direction.target].tokenize
    for span in faults.lost:
        if span.kind is Kind.ANSWER:
            _write_answer(slots, output, span.text, source[1:2])
            continue
        place = place_of(span.start)
        place = min(free, key=lambda position: abs(position - place), default=place)
        free = [position for position in free if position != place]
        insert(place, tokenize(span.text))
    has_answer = any(span.kind is Kind.ANSWER for span in faults.lost)
    for position in faults.added_negations:
        if slots[position] == [output[position]]:
            slots[position] = _without_negation(check, output[position])
    if faults.lost_negation is not None and not (has_answer and faults.lost_negation == 0):
        _negate(check, source[faults.lost_negation], slots, place_of(faults.lost_negation))
    return [token for slot in slots for token in slot]


def _write_answer(
    slots: list[list[str]], output: Sequence[str], answer: str, mark: Sequence[str]
) -> None:
    """Opens the output with "yes" or "no", in the place of any other word that stands alone."""
    slots[0] = [answer] if all(map(is_mark, output[1:2])) else [answer, *mark, *slots[0]]


def _without_negation(check: MeaningCheck, token: str) -> list[str]:
    prefix = check.target_words.negative_prefix
    return [token[len(prefix) :]] if prefix and token.lower().startswith(prefix) else []


def _negate(check: MeaningCheck, negation: str, slots: list[list[str]], place: int) -> None:
    """Puts a translation of the source's `negation` at or near `place`."""
    words = check.target_words
    if prefix := words.negative_prefix:
        for position in sorted(range(len(slots)), key=lambda position: abs(position - place)):
            if slots[position] and words.is_negation(negated := prefix + slots[position][-1]):
                slots[position][-1] = negated
                return
    translation = check.pipeline.lexicons[check.direction.source].translate(negation.lower())
    is_usable = translation in words.negations and translation.isalpha() and translation != words.no
    slots[place] = [translation if is_usable else words.negations[0], *slots[place]]

"""Learns from a language's text how its sentences begin and end.

Abbreviations are found without supervision, as in Punkt (Kiss & Strunk 2006): an abbreviation is a
short word that is nearly always followed by a full stop. Only translation uses the result, so it
has no effect on the sentences that a model trains on.
"""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import regex

from data_prep.common.files import read_json, write_json

_WORD = regex.compile(r"[\p{Ps}\p{Quotation_Mark}¿¡]*+([\p{L}\p{M}]++)(?![\w'’-]|\.[\w.])(\.?)")
# A word before a full stop, and then the next word or mark of the line, if there is one.
# It starts at the stop and looks back, which is far faster than trying every word.
_STOP = regex.compile(
    r"\.(?<=(?<![\w'’.-])([\p{L}\p{M}]++)\.)(?![\w.])"
    r"(?=[\s\p{Ps}\p{Pe}\p{Quotation_Mark}¿¡]*+(\w++|[,;:]|))"
)
_MIN_SCORE = 0.3  # Punkt's threshold
_STOP_PROBABILITY = 0.99  # how often Punkt assumes that an abbreviation has its stop
# Punkt's score alone also takes short words that only ever end a sentence, such as "Amen". So a
# sentence must be seen to continue after the stop: clearly in a few cases, or probably in most.
# Lower limits find rarer abbreviations, but leave more ordinary words untranslated.
_MIN_CLEAR_COUNT, _MIN_CLEAR_SHARE = 2, 0.1
_MIN_PROBABLE_COUNT, _MIN_PROBABLE_SHARE = 4, 0.7
_STARTERS = 60  # More would end more sentences at an abbreviation, but also at "Mr. Baker".


@dataclass(frozen=True)
class Conventions:
    """What a language's training text shows about its sentences.

    Attributes:
        abbreviations: The words, in lower case, whose full stop does not end a sentence.
        starters: The words, usually in lower case, that most often begin a sentence.
        inverts_marks: Whether questions begin with "¿".
    """

    abbreviations: list[str]
    starters: list[str]
    inverts_marks: bool

    @classmethod
    def learn(cls, lines: Iterable[str]) -> "Conventions":
        """Returns the conventions of one language's normalised lines."""
        chunks = Counter[str]()
        after_stop: dict[str, Counter[str]] = defaultdict(Counter)  # by the word before the stop
        first_words = Counter[str]()
        for line in lines:
            chunks.update(line.split())
            if first := _WORD.match(line):
                first_words[first[1].lower()] += 1
            for word, following in _STOP.findall(line):
                after_stop[word.lower()][following] += 1

        forms, counts = Counter[str](), Counter[str]()
        for chunk, count in chunks.items():
            if found := _WORD.match(chunk):
                forms[found[1]] += count
                counts[found[1].lower()] += count
        stop_share = sum(map(Counter.total, after_stop.values())) / max(chunks.total(), 1)
        candidates = {
            word
            for word, following in after_stop.items()
            if _punkt_score(word, following.total(), counts[word], stop_share) >= _MIN_SCORE
        }
        for word in after_stop.keys() - candidates:
            for following, count in after_stop[word].items():
                first_words[following.lower()] += count
        # Apart from the start of a sentence, a starter is written in lower case.
        starters = [
            word
            for word, count in first_words.most_common()
            if word.isalpha() and 2 * forms[word] > max(counts[word] - count, 0)
        ][:_STARTERS]
        abbreviations = [word for word in candidates if _continues(after_stop[word], starters)]
        inverted, questions = (
            sum(count for chunk, count in chunks.items() if mark in chunk) for mark in "¿?"
        )
        return cls(sorted(abbreviations), sorted(starters), 2 * inverted > questions)

    def save(self, folder: Path, language: str) -> None:
        """Writes the conventions into the folder."""
        write_json(_path(folder, language), dataclasses.asdict(self))

    @classmethod
    def load(cls, folder: Path, language: str) -> "Conventions | None":
        """Reads what `save` wrote. The file is optional, and without it this returns None."""
        path = _path(folder, language)
        return cls(**read_json(path)) if path.exists() else None


def _path(folder: Path, language: str) -> Path:
    return folder / f"conventions.{language}.json"


def _punkt_score(word: str, with_stop: int, count: int, stop_share: float) -> float:
    """Returns how strongly a word is tied to the full stop, scaled down for a long word.

    Args:
        word: The word, without its stop.
        with_stop: How often a stop follows it.
        count: How often it occurs.
        stop_share: The share of all words that a stop follows.
    """
    without_stop = max(count - with_stop, 0)

    def log_likelihood(probability: float) -> float:
        return with_stop * math.log(probability) + without_stop * math.log(1 - probability)

    ratio = log_likelihood(_STOP_PROBABILITY) - log_likelihood(min(stop_share, _STOP_PROBABILITY))
    return 2 * ratio * math.exp(-len(word) - without_stop * math.log(len(word)))


def _continues(following: Counter[str], starters: list[str]) -> bool:
    """Returns whether what follows a word's stops shows that sentences continue there."""
    clear = probable = 0
    for text, count in following.items():
        if text and (text[0].islower() or not text[0].isalpha()):
            clear += count
        if text and not (text[0].isupper() and text.lower() in starters):
            probable += count
    total = following.total()
    is_clear = clear >= max(_MIN_CLEAR_COUNT, _MIN_CLEAR_SHARE * total)
    return is_clear or probable >= max(_MIN_PROBABLE_COUNT, _MIN_PROBABLE_SHARE * total)

"""Finds dev and test lines in training text.

Copies of a test set are often lower-cased, tokenized or stripped of punctuation. Lines are
therefore compared by their "letters": the case-folded letters and digits alone, without spaces.
"""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from data_prep.tokenization.segments import SENTENCE_END
from data_prep.tokenization.tokens import ALPHANUMERIC, UNSPACED

_COMMONPLACE_BYTES = 16  # A shorter line, such as "Yes.", is in many texts by chance.
_MIN_LETTER_BYTES = 8  # The same holds for a longer line that is mostly punctuation.
# A held-out line of this many letters is a leak even as the start of a longer sentence. A lower
# value would drop more lines that only begin in the same way.
_DISTINCTIVE_LETTERS = 50
# Each sentence of a held-out line is looked for too, if it has this many letters. A lower value
# would drop more formulas that the texts share by chance, such as "And he said to them."
_MIN_SENTENCE_LETTERS = 30
_SYLLABLE_SIGN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")  # about 3 letters
_BETWEEN_SENTENCES = regex.compile(
    r"(?<=\p{Sentence_Terminal}[\p{Quotation_Mark}\p{Pe}]{0,3}) |(?<=[。？！])"
)
_PASSAGE_CHARACTERS = 1000  # About this much text is lost around a leak in a long document.
# In a script without spaces, each character counts as a word. The simple pattern is twice as fast,
# and is used unless the held-out lines have such a script or combining marks.
_SIMPLE_WORD = re.compile(r"\w+")
_GENERAL_WORD = regex.compile(rf"{ALPHANUMERIC}+|\p{{L}}")
_NEEDS_GENERAL_WORD = regex.compile(rf"[{UNSPACED}\p{{M}}]")
_NO_PUNCTUATION_BEFORE_NEXT_WORD = regex.compile(r"\s*[\p{L}\p{M}\p{N}]")
_PASSAGE = regex.compile(rf"(?s).{{{_PASSAGE_CHARACTERS}}}.*?(?:{SENTENCE_END} |[。？！])|.+")


def is_commonplace(line: str) -> bool:
    """Returns whether `line` is so short that two texts may both have it by chance."""
    return len(line) < _COMMONPLACE_BYTES and len(line.encode()) < _COMMONPLACE_BYTES


def _folded(line: str) -> str:
    """Returns `line` without case, underscores or the escapes that tokenizers write (`&apos;`)."""
    return html.unescape(line).casefold().replace("_", " ")


def _sentences_within(lines: Iterable[str]) -> Iterator[str]:
    """Yields the sentences of each line that has more than one."""
    for line in lines:
        sentences = list(filter(None, _BETWEEN_SENTENCES.split(line)))
        if len(sentences) > 1:
            yield from sentences


class _HeldOutLine(NamedTuple):
    letters: str
    must_end_clause: bool  # Whether punctuation or the end of the line must follow a match.


class Leaks:
    """An index of the `held_out` lines, which are those of the dev and test sets.

    The longer sentences of a line count as held-out lines too, since training text may have been
    split into sentences.

    Checking a line takes time in proportion to its length: a held-out line is looked for only if
    the line contains its rarest word.
    """

    def __init__(self, held_out: Iterable[str]) -> None:
        folded = {line: _folded(line) for line in held_out}
        is_general = any(map(_NEEDS_GENERAL_WORD.search, folded.values()))
        self._word = _GENERAL_WORD if is_general else _SIMPLE_WORD
        words_by_line = {line: self._word.findall(text) for line, text in folded.items()}
        counts = Counter(word for words in words_by_line.values() for word in words)
        for sentence in _sentences_within(list(folded.values())):
            words = self._word.findall(sentence)
            length = len("".join(words)) + 2 * len(_SYLLABLE_SIGN.findall(sentence))
            if length >= _MIN_SENTENCE_LETTERS:
                folded[sentence], words_by_line[sentence] = sentence, words
        self._whole_lines: set[str] = set()
        self._by_rarest_word: dict[str, set[_HeldOutLine]] = {}
        for line, words in words_by_line.items():
            letters = "".join(words)
            self._whole_lines.add(letters or line)
            if is_commonplace(line) or len(letters.encode()) < _MIN_LETTER_BYTES:
                continue
            ends_in_punctuation = not folded[line].endswith(words[-1])
            must_end_clause = ends_in_punctuation and len(letters) < _DISTINCTIVE_LETTERS
            rarest = min(words, key=lambda word: (counts[word], -len(word)))
            self._by_rarest_word.setdefault(rarest, set()).add(
                _HeldOutLine(letters, must_end_clause)
            )
        self._rarest_words = frozenset(self._by_rarest_word)

    def are_in(self, line: str) -> bool:
        """Returns whether `line` contains a held-out line, whatever its case and punctuation.

        A commonplace line counts only if it is the whole line. A short sentence does not count
        where it is only the start of another: "A dog runs." is not in "A dog runs home."
        """
        if not self._whole_lines:
            return False
        folded = _folded(line)
        words = self._word.findall(folded)
        letters = "".join(words)
        if (letters or line) in self._whole_lines:
            return True
        candidates = [
            held_out
            for word in self._rarest_words.intersection(words)
            for held_out in self._by_rarest_word[word]
            if held_out.letters in letters
        ]
        if not candidates:
            return False
        word_ends, clause_ends = self._boundaries(folded)
        for held_out in candidates:
            allowed_ends = clause_ends if held_out.must_end_clause else word_ends
            for start in _occurrences(held_out.letters, letters):
                if start in word_ends and start + len(held_out.letters) in allowed_ends:
                    return True
        return False

    def _boundaries(self, folded: str) -> tuple[set[int], set[int]]:
        """Returns the offsets in a line's letters between its words, and between its clauses."""
        offset, word_ends, clause_ends = 0, {0}, set()
        for word in self._word.finditer(folded):
            offset += len(word[0])
            word_ends.add(offset)
            if not _NO_PUNCTUATION_BEFORE_NEXT_WORD.match(folded, word.end()):
                clause_ends.add(offset)
        return word_ends, clause_ends

    def check_passages(self, document: str) -> list[tuple[str, bool]]:
        """Cuts a long line at sentence ends, and returns each passage and whether it has a leak.

        This lets a document lose only the text around a held-out line. Where such a line runs
        from one passage into the next, both have the leak.
        """
        passages = [passage.strip() for passage in _PASSAGE.findall(document)]
        has_leak = [self.are_in(passage) for passage in passages]
        for start in range(len(passages) - 1):
            pair = slice(start, start + 2)
            if not any(has_leak[pair]) and self.are_in(" ".join(passages[pair])):
                has_leak[pair] = [True, True]
        rest = (passage for passage, leaked in zip(passages, has_leak, strict=True) if not leaked)
        if self.are_in(" ".join(rest)):  # The held-out line is longer than a passage.
            return [(document, True)]
        return list(zip(passages, has_leak, strict=True))


def _occurrences(part: str, text: str) -> Iterator[int]:
    """Yields each index at which `part` starts in `text`."""
    index = text.find(part)
    while index >= 0:
        yield index
        index = text.find(part, index + 1)

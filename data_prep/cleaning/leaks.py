"""Finding dev and test lines in training text, wherever in a line they stand."""

import re
from collections import Counter
from collections.abc import Iterable

_COMMONPLACE = 16  # bytes; a shorter line, such as "Yes.", is in many texts by chance
_WORD = re.compile(r"\w+")


def is_commonplace(line: str) -> bool:
    return len(line) < _COMMONPLACE and len(line.encode()) < _COMMONPLACE


def _one_apostrophe(line: str) -> str:
    return line.replace("’", "'")


class Leaks:
    def __init__(self, held_out: Iterable[str]) -> None:
        self._lines = set(map(_one_apostrophe, held_out))
        words = {line: _WORD.findall(line) for line in self._lines if not is_commonplace(line)}
        counts = Counter(word for found in words.values() for word in found)
        # Each is looked for only in lines that have its rarest word.
        self._by_word: dict[str, list[str]] = {}
        for line, found in words.items():
            if found:
                rarest = min(found, key=lambda word: (counts[word], -len(word)))
                self._by_word.setdefault(rarest, []).append(line)
        self._rarest_words = frozenset(self._by_word)

    def are_in(self, line: str) -> bool:
        """A commonplace line counts only if it is the whole line."""
        line = _one_apostrophe(line)
        if line in self._lines:
            return True
        words = self._rarest_words.intersection(_WORD.findall(line)) if self._by_word else ()
        return any(held_out in line for word in words for held_out in self._by_word[word])

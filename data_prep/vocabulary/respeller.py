"""Respells words by saved letter rules, which `data_prep.lexicon.spelling` learns."""

from typing import TypedDict

import regex

from data_prep.tokenization.tokens import GLUE, once_per_token

START, END = "\x02", "\x03"  # They mark a word's edges, and can receive inserted letters.
MAX_LETTERS = 30  # Longer words are kept as they are.
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_APOSTROPHE = regex.compile(rf"(?<=[\p{{L}}{GLUE}])[’ʼ](?=[\p{{L}}{GLUE}])|^[’ʼ](?=\p{{L}})")


def with_plain_apostrophes(text: str) -> str:
    """Returns a line or a token with the plain apostrophe inside its words."""
    return text if text.isalpha() else _APOSTROPHE.sub("'", text)


@once_per_token
def has_letter(token: str) -> bool:
    """Returns whether the token has any letter, which numbers and punctuation do not."""
    return any(map(str.isalpha, token))


def is_letters(text: str) -> bool:
    """Returns whether the text is only letters, with any accents or vowel signs."""
    return text.isalpha() or bool(_LETTERS.fullmatch(text))


class LetterRules(TypedDict):
    """A letter model as JSON data.

    `windows` maps "before,after" to a table for contexts with that many letters before and after
    the letter in question. A table maps the context's text to the weight of each output.
    """

    outputs: dict[str, list[str]]  # For each letter, all that it can become.
    windows: dict[str, dict[str, dict[str, float]]]


class Respeller:
    """Writes a word of one language as the other language would most likely spell it.

    `respell` is `_respell` with a cache.
    """

    def __init__(self, rules: LetterRules) -> None:
        self._outputs = rules["outputs"]
        self._windows = []
        for shape, table in rules["windows"].items():
            before, after = shape.split(",")
            self._windows.append((int(before), int(after), table))
        self.respell = once_per_token(self._respell)

    def _respell(self, word: str) -> str:
        """Returns the likeliest spelling of a lower-case word. Unknown letters are kept."""
        if len(word) > MAX_LETTERS or not is_letters(word):
            return word
        marked = START + word + END
        return "".join(self._best_output(marked, index) for index in range(len(marked))) or word

    def _best_output(self, marked: str, index: int) -> str:
        letter = marked[index]
        if letter not in self._outputs:
            return letter.strip(START + END)
        if len(self._outputs[letter]) == 1:
            return self._outputs[letter][0]
        scores = dict.fromkeys(self._outputs[letter], 0.0)
        remaining = len(marked) - index
        for before, after, table in self._windows:
            if before > index or after >= remaining:
                continue
            if weights := table.get(marked[index - before : index + after + 1]):
                for output, weight in weights.items():
                    scores[output] += weight
        return max(scores, key=scores.__getitem__)

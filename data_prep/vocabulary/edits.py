"""Checks a model's edits of a draft, and undoes those that have no evidence.

A small model copies a rare word subword by subword, and sometimes skips or garbles it. What counts
as evidence depends on what the model has learned from.
"""

import difflib
import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.respeller import has_letter

Token = str | int  # A placeholder is an id.

# Short words among the commonest may be added or dropped, a few at a time. Higher limits would
# allow freer edits, and more losses.
_COMMON_WORDS, _MAX_FUNCTION_LETTERS, _MAX_LENGTH_CHANGE = 150, 3, 2
_NAME_STEM = 4  # A name may change only after this many letters, which leaves it its endings.
_CACHED_WORDS = 50_000


class _Edit(NamedTuple):
    """Some tokens of a draft, and what the model wrote for them, which may be the same."""

    old: Sequence[Token]
    new: Sequence[Token]
    neighbours: Sequence[Token]  # the draft's tokens directly before and after


class LexiconEdits:
    """Allows only what the lexicons link, since monolingual text teaches a model nothing else."""

    def __init__(self, forward: Lexicon, backward: Lexicon) -> None:
        self._forward, self._backward = forward, backward
        self._alternatives = functools.lru_cache(_CACHED_WORDS)(self._round_trips)

    def checked(self, edited: Sequence[Token], draft: Sequence[Token]) -> list[Token]:
        """Returns the edited draft, with the draft's own words wherever an edit is refused."""
        tokens: list[Token] = []
        for edit in _edits(draft, edited):
            tokens += edit.new if self.allows(edit) else edit.old
        return tokens

    def allows(self, edit: _Edit) -> bool:
        """Returns whether every word on each side of the edit is linked with one on the other."""
        old, new, neighbours = edit
        return old == new or (
            self._all_linked(old, new or neighbours) and self._all_linked(new, old or neighbours)
        )

    def _all_linked(self, tokens: Sequence[Token], others: Sequence[Token]) -> bool:
        """Returns whether each token is an alternative to a different word among the `others`."""
        return all(
            isinstance(token, str)
            and any(
                token in self._alternatives(other) or other in self._alternatives(token)
                for other in _words(others)
                if other != token
            )
            for token in tokens
        )

    def _round_trips(self, word: str) -> frozenset[str]:
        """Returns all that a word can become on its way to the other language and back."""
        sources = self._backward.possible_words(word)
        return frozenset(
            back for source in sources for back in self._forward.possible_words(source)
        )


class FreeEdits:
    """Also allows known content words to replace others, as parallel text may teach it.

    Short common words may come and go, so a model can still lose a negation.
    """

    def __init__(self, codec: Codec, linked: LexiconEdits) -> None:
        self._known, self._names = codec.word_ids, codec.casing.forms
        self._function_words = {
            word
            for word in codec.words[:_COMMON_WORDS]
            if sum(map(str.isalpha, word)) <= _MAX_FUNCTION_LETTERS and word not in self._names
        }
        self._linked = linked

    def checked(self, edited: Sequence[Token], draft: Sequence[Token]) -> list[Token]:
        """Returns the edited draft, with the draft's own words wherever an edit is refused."""
        lost = Counter(draft) - Counter(edited)  # A word that only moved is in neither of these.
        added = Counter(edited) - Counter(draft)
        tokens: list[Token] = []
        for edit in _edits(draft, edited):
            is_allowed = self._linked.allows(edit) or self._is_allowed(edit, lost, added)
            tokens += edit.new if is_allowed else edit.old
        # Undoing one half of a move would lose the word, or double it.
        lost_now, added_now = Counter(draft) - Counter(tokens), Counter(tokens) - Counter(draft)
        return list(draft) if self._content([*lost_now - lost, *added_now - added]) else tokens

    def _is_allowed(self, edit: _Edit, lost: Counter[Token], added: Counter[Token]) -> bool:
        removed = self._content([token for token in edit.old if token in lost])
        written = self._content([token for token in edit.new if token in added])
        if bool(removed) != bool(written) or abs(len(removed) - len(written)) > 1:
            return False
        if abs(len(edit.old) - len(edit.new)) > _MAX_LENGTH_CHANGE:
            return False
        if any(word not in self._known for word in written):
            return False
        stems = {word[:_NAME_STEM] for word in _words(edit.new)}
        return all(word[:_NAME_STEM] in stems for word in removed if word in self._names)

    def _content(self, tokens: Sequence[Token]) -> list[str]:
        return [word for word in _words(tokens) if word not in self._function_words]


def _edits(draft: Sequence[Token], edited: Sequence[Token]) -> Iterator[_Edit]:
    """Cuts both into corresponding parts, which are single tokens wherever the lengths agree."""
    if draft == edited:  # This shortcut is only for speed.
        yield _Edit(draft, edited, [])
        return
    matcher = difflib.SequenceMatcher(None, draft, edited, autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        old, new = draft[start:end], edited[new_start:new_end]
        if len(old) == len(new):
            yield from (_Edit([a], [b], []) for a, b in zip(old, new, strict=True))
        else:
            yield _Edit(old, new, [*draft[max(start - 1, 0) : start], *draft[end : end + 1]])


def _words(tokens: Sequence[Token]) -> list[str]:
    return [token for token in tokens if isinstance(token, str) and has_letter(token)]

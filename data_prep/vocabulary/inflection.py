"""Tells which words may be forms of one word, by the endings that a language often exchanges."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

_MAX_ENDING, _MIN_STEM = 4, 3  # letters
_LEARNED_WORDS = 20_000
# Two endings are exchanged by at least this share of the words. A lower share finds rarer forms,
# and takes more unrelated words for forms of each other.
_MIN_SHARE, _MIN_STEMS = 0.001, 2
_MAX_FORMS = 40  # A stem with more endings is only a common beginning.

Exchanges = Mapping[str, Sequence[str]]  # For each ending, those that may take its place.


def inflection_stem(word: str) -> str:
    """Returns the part of a word that all its forms are sure enough to have."""
    return word[: max(len(word) - 2, _MIN_STEM + 1)]


def learn_exchanges(words: Sequence[str]) -> dict[str, list[str]]:
    """Returns the endings that many stems exchange. `words` has the commonest first."""
    words = [word for word in words[:_LEARNED_WORDS] if word.isalpha()]
    endings = defaultdict(list)
    for word in words:
        for stem, ending in _cuts(word, _MIN_STEM + 1):
            endings[stem].append(ending)
    counts = Counter(
        pair
        for found in endings.values()
        if len(found) <= _MAX_FORMS
        for pair in itertools.permutations(found, 2)
        if pair[0][:1] != pair[1][:1]
    )
    exchanges = defaultdict(list)
    for (ending, other), count in counts.most_common():
        if count >= max(_MIN_STEMS, _MIN_SHARE * len(words)):
            exchanges[ending].append(other)
    return dict(exchanges)


def other_forms(form: str, exchanges: Exchanges, words: Container[str]) -> Iterator[str]:
    """Yields those of the `words` that `form` may be a form of, the likeliest first."""
    for stem, ending in _cuts(form, _MIN_STEM):
        yield from (stem + other for other in exchanges.get(ending, ()) if stem + other in words)


def _cuts(word: str, min_stem: int) -> Iterator[tuple[str, str]]:
    for cut in range(len(word), max(len(word) - _MAX_ENDING, min_stem) - 1, -1):
        yield word[:cut], word[cut:]

"""Reads a lexicon off the word alignments of parallel sentences."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.lexicon.contexts.reading import MAX_SENTENCE
from data_prep.lexicon.contexts.text import BOUNDARY
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.synthetic.phrase_based.leftover_links import LinkedPair, link_leftovers
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.mixed_source import SUBSTITUTE_WORDS, speller_of
from data_prep.vocabulary.respeller import has_letter

_MAX_LINKS = 40_000_000  # More pairs are sampled down to this many possible links, or about 1 GB.
# Words are aligned by their first letters, so that inflected forms pool their evidence. A long word
# keeps more of them, since compounds begin alike.
_STEM_LETTERS, _LONG_WORD, _LONG_STEM_LETTERS = 5, 11, 8
_MAX_TRANSLATION_WORDS = 3
_FUNCTION_WORDS = 100
_STEM_WEIGHT = 1.5  # All other forms of a word count as this many of its own uses.

# For each source word in lower case, how often it has each translation. "" stands for no word.
Observed = dict[str, Counter[str]]


def alignment_stem(words: str) -> str:
    """Returns the part of a lower-case word, or of each of several, by which it is aligned."""
    return " ".join(
        word[: _LONG_STEM_LETTERS if len(word) >= _LONG_WORD else _STEM_LETTERS]
        for word in words.split(" ")
    )


def observed_translations(
    sentences: Sequence[TokenPair],
    known: Iterable[tuple[str, str, float]] = (),
    function_words: Sequence[Container[str]] = (),
) -> list[Observed]:
    """Aligns the pairs, and returns what the words of each language were translated as.

    `known` has word pairs with their weights, which guide the alignment of a small text.
    `function_words` has each language's commonest words, by default those of the sentences.
    """
    pairs = [pair for pair in sentences if max(map(len, pair)) <= MAX_SENTENCE]
    stride = 1 + sum(len(first) * len(second) for first, second in pairs) // _MAX_LINKS
    sides = [[[token.lower() for token in pair[i]] for pair in pairs[::stride]] for i in (0, 1)]
    numbers: list[dict[str, int]] = [{"": BOUNDARY}, {"": BOUNDARY}]
    first, second = (_stem_ids(sides[i], numbers[i]) for i in (0, 1))
    masks = iter(align(first, second, _prior(known, numbers)).masks.tolist())
    linked = [
        LinkedPair.of_masks(pair, list(itertools.islice(masks, 1, 1 + len(pair[1]))))
        for pair in zip(*sides, strict=True)
    ]
    link_leftovers(linked, function_words or list(map(_commonest_words, sides)), alignment_stem)

    observed: list[Observed] = [defaultdict(Counter), defaultdict(Counter)]
    for words, links in linked:
        for own, other in BOTH_DIRECTIONS:
            for word, positions in zip(words[own], links[own], strict=True):
                observed[own][word][_phrase(words[other], sorted(positions))] += 1
    return observed


def _commonest_words(sentences: list[list[str]]) -> set[str]:
    counts = Counter(itertools.chain.from_iterable(sentences))
    return {word for word, _ in counts.most_common(min(_FUNCTION_WORDS, len(counts) // 10))}


def aligned_lexicon(observed: Observed, dictionary: dict[str, list[str]]) -> Lexicon:
    """Returns each word's usual translation, with the commonest word first.

    A word that was seen once gets no entry if other words can substitute for it. A model then meets
    such substitutes in training about as often as it will in new text.
    """
    by_stem = translations_by_stem(observed)
    words = {}
    for word in sorted(filter(has_letter, observed), key=lambda word: -observed[word].total()):
        if translation := usual_translation(observed[word], by_stem[alignment_stem(word)]):
            words[word] = translation
    repeated = [word for word in words if observed[word].total() > 1]
    speller = speller_of(repeated[:SUBSTITUTE_WORDS])
    for word in list(words)[len(repeated) :]:
        if words[word] != word and speller.substitutes(word):
            del words[word]
    listed = {
        word: translations[0]
        for word, translations in dictionary.items()
        if words.get(word) not in translations
    }
    return Lexicon(words | listed)


def translations_by_stem(observed: Observed) -> Observed:
    """Returns the counts with every word, on both sides, cut to its `alignment_stem`."""
    by_stem: Observed = defaultdict(Counter)
    for word, translations in observed.items():
        for translation, count in translations.items():
            by_stem[alignment_stem(word)][alignment_stem(translation)] += count
    return by_stem


def usual_translation(own: Mapping[str, float], of_stem: Counter[str]) -> str:
    """Returns the commonest form of a word's commonest translation, or "" if it has none.

    `of_stem` counts the stems of the translations of all the word's forms.
    """
    support: dict[str, float] = defaultdict(float)
    for translation, count in own.items():
        support[alignment_stem(translation)] += count
    total = max(of_stem.total(), 1)

    def score(translation: str) -> tuple[float, float]:
        stem = alignment_stem(translation)
        return support[stem] + _STEM_WEIGHT * of_stem[stem] / total, own[translation]

    return max(filter(None, own), key=score, default="")


def _phrase(words: Sequence[str], positions: list[int]) -> str:
    """Returns the linked words if they form a short phrase, and otherwise the longest of them."""
    if len(positions) == 1:
        return words[positions[0]] if has_letter(words[positions[0]]) else ""
    linked = [words[position] for position in positions if has_letter(words[position])]
    is_phrase = positions and positions[-1] - positions[0] + 1 == len(linked)
    if is_phrase and len(linked) <= _MAX_TRANSLATION_WORDS:
        return " ".join(linked)
    return max(linked, key=len, default="")


def _stem_ids(sentences: list[list[str]], numbers: dict[str, int]) -> Ids:
    """Returns a flat array of sentences of stems, and adds each new stem to `numbers`."""
    words = dict.fromkeys(word for sentence in sentences for word in sentence)
    id_of = {word: numbers.setdefault(alignment_stem(word), len(numbers)) for word in words}
    id_of[""] = BOUNDARY
    ids = (id_of[word] for sentence in sentences for word in (*sentence, ""))
    return np.array([BOUNDARY, *ids], np.int32)


def _prior(
    known: Iterable[tuple[str, str, float]], numbers: list[dict[str, int]]
) -> sparse.csr_array:
    """Returns the weights of the `known` pairs of stems, and of those that are spelled the same."""
    weights: dict[tuple[int, int], float] = defaultdict(float)
    same = ((stem, stem, 1.0) for stem in numbers[0] if stem)
    for first, second, weight in (*known, *same):
        row, column = numbers[0].get(alignment_stem(first)), numbers[1].get(alignment_stem(second))
        if row and column:
            weights[row, column] += weight
    cells = np.array(list(weights), np.int64).reshape(-1, 2).T
    return sparse.csr_array((list(weights.values()), cells), tuple(map(len, numbers)), dtype=float)

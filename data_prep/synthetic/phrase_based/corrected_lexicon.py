"""Changes a trained model's lexicons by the user's corrections, so that it learns new words."""

import dataclasses
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.synthetic.phrase_based.aligned_lexicon import (
    Observed,
    alignment_stem,
    observed_translations,
    translations_by_stem,
    usual_translation,
)
from data_prep.vocabulary.lexicon import Lexicon, corrected_relatives, inflection_stem
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.respeller import has_letter
from data_prep.vocabulary.word_choice import Options

# The commonest words have many right translations, so corrections never fix one for them.
_FUNCTION_WORDS = 150
# The old translation counts as this many corrections. Lower weights let a free translation or a
# wrong link overrule a good entry, and higher ones keep a bad entry for longer.
_WEIGHT_IF_DOUBTFUL, _WEIGHT_IF_CONFIRMED, _WEIGHT_IF_COMMON = 0.8, 3.0, 10.0
_COMMON_WORDS = 1500
_MIN_TERM_USES, _MIN_TERM_SHARE = 3, 0.8
_DICTIONARY_USES = 100  # An entry of the dictionary outweighs the sentences.
_MIN_OPTION_SHARE = 0.02


def with_corrections(
    pipeline: TextPipeline, sentences: Sequence[TokenPair], entries: Sequence[tuple[str, str]]
) -> TextPipeline:
    """Returns the pipeline with what the sentence pairs and the dictionary's `entries` teach.

    The model's vocabulary does not change. A new word reaches its output through the lexicon.
    """
    observed: list[Observed] = [{}, {}]
    if sentences:
        known = _known_pairs(pipeline, sentences, entries)
        function_words = [set(codec.words[:_FUNCTION_WORDS]) for codec in pipeline.codecs]
        observed = observed_translations(sentences, known, function_words)
    lexicons, codecs = [], list(pipeline.codecs)
    for source, target in BOTH_DIRECTIONS:
        listed = {entry[source].lower(): entry[target].lower() for entry in reversed(entries)}
        for word in filter(str.isalpha, listed):
            observed[source].setdefault(word, Counter())[listed[word]] += _DICTIONARY_USES
        common = pipeline.codecs[source].words[:_COMMON_WORDS]
        ranks = {word: rank for rank, word in enumerate(common) if word not in listed}
        weight_of = functools.partial(_old_weight, pipeline, Direction(source, target))
        lexicons.append(_corrected(pipeline.lexicons[source], observed[source], ranks, weight_of))
        capitals = _capitals([pair[source] for pair in sentences], [e[source] for e in entries])
        codecs[source] = codecs[source].with_capitals(capitals)
    meaning = pipeline.meaning or [MeaningWords(), MeaningWords()]  # This enforces the terms.
    return dataclasses.replace(pipeline, codecs=codecs, lexicons=lexicons, meaning=meaning)


def _known_pairs(
    pipeline: TextPipeline, sentences: Sequence[TokenPair], entries: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, str, float]]:
    """Yields the word pairs that the lexicons and the dictionary know, with a weight of 1."""
    yield from ((first.lower(), second.lower(), 1.0) for first, second in entries)
    for side in (0, 1):
        for word in dict.fromkeys(token.lower() for pair in sentences for token in pair[side]):
            for translation in dict.fromkeys(pipeline.lexicons[side].possible_words(word)):
                yield (translation, word, 1.0) if side else (word, translation, 1.0)


def _old_weight(pipeline: TextPipeline, direction: Direction, word: str) -> float:
    """Returns how many corrections it takes to outweigh a word's old translation."""
    forward, backward = (pipeline.lexicons[language] for language in direction)
    if pipeline.orthographies[direction.source].is_among_commonest(word, _COMMON_WORDS):
        return _WEIGHT_IF_COMMON
    old = forward.translate(word)
    is_confirmed = old in backward.words and backward.words[old].startswith(inflection_stem(word))
    return _WEIGHT_IF_CONFIRMED if is_confirmed else _WEIGHT_IF_DOUBTFUL


def _corrected(
    lexicon: Lexicon, observed: Observed, ranks: dict[str, int], weight_of: Callable[[str], float]
) -> Lexicon:
    """Returns one direction's lexicon. `ranks` has the source's common words."""
    by_stem = translations_by_stem(observed)
    words, corrected, terms = dict(lexicon.words), dict(lexicon.corrected), set(lexicon.terms)
    options = dict(lexicon.choices["options"]) if lexicon.choices else {}
    changed: dict[str, str] = {}  # by stem: the terms that now translate as another word
    for word in sorted(filter(has_letter, observed), key=lambda word: observed[word].total()):
        seen, old = observed[word], lexicon.translate(word)
        of_stem, usual = by_stem[alignment_stem(word)], usual_translation(seen, Counter())
        is_function_word = ranks.get(word, _FUNCTION_WORDS) < _FUNCTION_WORDS
        if not usual or (is_function_word and not lexicon.choices):
            continue
        uses = of_stem[alignment_stem(usual)]
        is_term = uses >= max(_MIN_TERM_USES, _MIN_TERM_SHARE * of_stem.total())
        is_term &= not is_function_word
        counts: dict[str, float] = defaultdict(float, seen)
        for option, score in options.get(word, [(old, 0.0)]):
            if not is_term or alignment_stem(option) == alignment_stem(usual):
                counts[option] += weight_of(word) * math.exp(score)
        words[word] = new = usual_translation(counts, of_stem)
        if lexicon.choices:
            options[word] = _as_options(counts, new)
        is_another_word = not new.startswith(inflection_stem(old))
        if is_term or (is_another_word and word not in lexicon.words):
            corrected[inflection_stem(word)] = word
        if is_term:
            terms.add(word)
        elif new != old:
            terms.discard(word)
        if is_term and is_another_word:
            changed[inflection_stem(word)] = word

    for form in lexicon.words.keys() - observed.keys() - ranks.keys():
        for word in corrected_relatives(form, changed):
            # The form belongs to the word if the old lexicon took them for the same, or if it
            # only has another ending.
            had_same_stem = lexicon.words[form].startswith(inflection_stem(lexicon.translate(word)))
            if had_same_stem or (form.startswith(word[:-1]) and len(form) <= len(word) + 2):
                words[form] = lexicon.inflected_like(form, word, words[word])
                options.pop(form, None)
                break
    choices = lexicon.choices and {**lexicon.choices, "options": options}
    return dataclasses.replace(
        lexicon, words=words, corrected=corrected, terms=sorted(terms), choices=choices
    )


def _as_options(counts: Mapping[str, float], best: str) -> Options:
    """Returns the likely translations with their log probabilities, with `best` first."""
    words = sorted(filter(None, counts), key=lambda word: (word != best, -counts[word]))
    total = sum(counts[word] for word in words)
    likely = [w for w in words if w == best or counts[w] >= _MIN_OPTION_SHARE * total]
    return [(word, round(math.log(counts[word] / total), 2)) for word in likely]


def _capitals(sentences: Sequence[Sequence[str]], entries: Sequence[str]) -> dict[str, str]:
    """Returns the usual form of each word that mostly has a capital inside a sentence."""
    forms = Counter(word for entry in entries for word in entry.split(" "))
    for tokens in sentences:
        forms.update(
            token for before, token in zip(tokens, tokens[1:], strict=False) if has_letter(before)
        )
    usual = {form.lower(): form for form, _ in reversed(forms.most_common())}
    return {lower: form for lower, form in usual.items() if lower != form}

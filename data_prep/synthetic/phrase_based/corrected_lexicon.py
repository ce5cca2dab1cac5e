"""Changes a trained model's lexicons by the user's corrections, so that it learns new words."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.synthetic.phrase_based.aligned_lexicon import (
    Observed,
    alignment_stem,
    observed_translations,
    usual_translation,
)
from data_prep.vocabulary.lexicon import Lexicon, corrected_relatives, inflection_stem
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.respeller import has_letter
from data_prep.vocabulary.word_choice import Options

# The commonest words have many right translations, so corrections never fix one for them.
_FUNCTION_WORDS = 150
# The old translation counts as this many corrections. It counts for more if the word is common.
_OLD_WEIGHT, _OLD_WEIGHT_IF_COMMON, _COMMON_WORDS = 0.8, 2.5, 1500
_MIN_TERM_USES, _MIN_TERM_SHARE = 3, 0.8
_DICTIONARY_USES = 100  # An entry of the dictionary outweighs the sentences.
_MIN_OPTION_SHARE = 0.05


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
        lexicons.append(_corrected(pipeline.lexicons[source], observed[source], ranks))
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


def _corrected(lexicon: Lexicon, observed: Observed, ranks: dict[str, int]) -> Lexicon:
    """Returns one direction's lexicon. `ranks` has the source's common words."""
    by_stem: dict[str, Counter[str]] = defaultdict(Counter)
    for word, translations in observed.items():
        for translation, count in translations.items():
            by_stem[alignment_stem(word)][alignment_stem(translation)] += count
    words, corrected, terms = dict(lexicon.words), dict(lexicon.corrected), set(lexicon.terms)
    options = dict(lexicon.choices["options"]) if lexicon.choices else {}
    changed: dict[str, str] = {}  # by stem: the words that now translate as another word
    for word in sorted(filter(has_letter, observed), key=lambda word: observed[word].total()):
        seen, old = observed[word], lexicon.translate(word)
        weight = _OLD_WEIGHT_IF_COMMON if word in ranks else _OLD_WEIGHT
        prior = {option: math.exp(score) for option, score in options.get(word, [(old, 0.0)])}
        counts = seen + Counter({option: weight * share for option, share in prior.items()})
        new = usual_translation(counts, by_stem[alignment_stem(word)])
        is_function_word = ranks.get(word, _FUNCTION_WORDS) < _FUNCTION_WORDS
        if lexicon.choices:
            options[word] = _as_options(counts, new)
        elif is_function_word:
            continue
        words[word] = new
        if is_function_word:
            continue
        if is_changed := not new.startswith(inflection_stem(old)):
            changed[inflection_stem(word)] = word
        if is_changed or word not in lexicon.words:
            corrected[inflection_stem(word)] = word
        of_stem = by_stem[alignment_stem(word)]
        uses = of_stem[alignment_stem(new)]
        if uses >= _MIN_TERM_USES and uses >= _MIN_TERM_SHARE * of_stem.total():
            terms.add(word)
            corrected[inflection_stem(word)] = word
        elif new != old:
            terms.discard(word)

    for form in lexicon.words.keys() - observed.keys() - ranks.keys():
        for word in corrected_relatives(form, changed):
            old, is_new = lexicon.translate(word), word not in lexicon.words
            if is_new or lexicon.words[form].startswith(inflection_stem(old)):
                words[form] = lexicon.inflected_like(form, word, words[word])
                options.pop(form, None)
                break
    choices = lexicon.choices and {**lexicon.choices, "options": options}
    return dataclasses.replace(
        lexicon, words=words, corrected=corrected, terms=sorted(terms), choices=choices
    )


def _as_options(counts: Counter[str], best: str) -> Options:
    """Returns the likely translations with their log probabilities, with `best` first."""
    total = counts.total() - counts[""]
    others = [
        word
        for word, count in counts.most_common()
        if word not in ("", best) and count >= _MIN_OPTION_SHARE * total
    ]
    return [(word, round(math.log(counts[word] / total), 2)) for word in (best, *others)]


def _capitals(sentences: Sequence[Sequence[str]], entries: Sequence[str]) -> dict[str, str]:
    """Returns the usual form of each word that mostly has a capital inside a sentence."""
    forms = Counter(word for entry in entries for word in entry.split(" "))
    for tokens in sentences:
        forms.update(
            token for before, token in zip(tokens, tokens[1:], strict=False) if has_letter(before)
        )
    usual = {form.lower(): form for form, _ in reversed(forms.most_common())}
    return {lower: form for lower, form in usual.items() if lower != form}

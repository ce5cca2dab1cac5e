"""Changes a trained model's lexicons by the user's corrections, so that it learns new words."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.synthetic.phrase_based.aligned_lexicon import (
    Observed,
    alignment_stem,
    observed_translations,
    translations_by_stem,
    usual_translation,
)
from data_prep.vocabulary.inflection import inflection_stem, learn_exchanges, other_forms
from data_prep.vocabulary.lexicon import Lexicon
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
_MIN_OPTION_SHARE = 0.02
_MIN_PART_LETTERS = 4  # A shorter word is inside many others by chance.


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
    lexicons, codecs = [], []
    for direction in BOTH_DIRECTIONS:
        source, target = direction
        correction = _Correction(pipeline, direction)
        correction.learn(observed[source])
        for entry in reversed(entries):  # A word's first entry wins.
            if entry[source].isalpha():
                correction.set_term(entry[source].lower(), entry[target].lower())
        lexicons.append(correction.result())
        capitals = _capitals([pair[source] for pair in sentences], [e[source] for e in entries])
        codecs.append(pipeline.codecs[source].with_capitals(capitals))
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


class _Correction:
    """One direction's lexicon while it is being corrected."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._old, self._backward = (pipeline.lexicons[language] for language in direction)
        self._codec = pipeline.codecs[direction.source]
        self._orthography = pipeline.orthographies[direction.source]
        self._words, self._terms = dict(self._old.words), set(self._old.terms)
        self._corrected = set(self._old.corrected)
        self._options = dict(self._old.choices["options"]) if self._old.choices else {}
        self._is_supervised = pipeline.own_words > 0
        self._seen: set[str] = set()  # the words that these corrections have
        own, other = (
            pipeline.meaning[side].negative_prefix if pipeline.meaning else "" for side in direction
        )
        self._prefix_for_a_word = "" if own else other  # The source negates by a separate word.

    def learn(self, observed: Observed) -> None:
        """Weighs the translations that each word was given against its old one."""
        by_stem = translations_by_stem(observed)
        for word in filter(has_letter, observed):
            seen, of_stem = observed[word], by_stem[alignment_stem(word)]
            usual, old = usual_translation(seen, Counter()), self._old.translate(word)
            is_function_word = self._orthography.is_among_commonest(word, _FUNCTION_WORDS)
            is_copied = usual == old == word and not self._orthography.knows(word)
            if not usual or is_copied or (is_function_word and not self._old.choices):
                continue
            uses = of_stem[alignment_stem(usual)]
            is_term = uses >= max(_MIN_TERM_USES, _MIN_TERM_SHARE * of_stem.total())
            is_term &= not is_function_word and not self._is_confirmed(word, usual)
            if self._is_only_negated(old, usual) and not is_term:
                continue
            self._seen.add(word)
            counts: dict[str, float] = defaultdict(float, seen)
            for option, score in self._options.get(word, [(old, 0.0)]):
                if not is_term or alignment_stem(option) == alignment_stem(usual):
                    counts[option] += self._old_weight(word) * math.exp(score)
            self._words[word] = new = usual_translation(counts, of_stem)
            if self._old.choices:
                self._options[word] = _as_options(counts, new)
            is_another_word = not new.startswith(inflection_stem(old))
            if is_term or (is_another_word and word not in self._old.words):
                self._corrected.add(word)
            if is_term:
                self._terms.add(word)
            elif is_another_word:
                self._terms.discard(word)

    def set_term(self, word: str, translation: str) -> None:
        """Enforces a translation, as the dictionary asks."""
        self._words[word] = translation
        self._options.pop(word, None)
        for words in (self._seen, self._corrected, self._terms):
            words.add(word)

    def result(self) -> Lexicon:
        """Returns the lexicon, in which the other forms of each new term have changed with it."""
        old = self._old
        exchanges = old.exchanges or learn_exchanges(
            [*dict.fromkeys([*self._codec.words, *old.words])]
        )
        changed = {
            word
            for word in self._terms & self._seen
            if not self._words[word].startswith(inflection_stem(old.translate(word)))
        }
        for form in old.words.keys() - self._seen - self._corrected if changed else ():
            bases = (w for w in other_forms(form, exchanges, changed) if self._is_form(form, w))
            if word := next(bases, None):
                self._words[form] = old.inflected_like(form, word, self._words[word])
                self._options.pop(form, None)
        return dataclasses.replace(
            old,
            words=self._words,
            choices=old.choices and {**old.choices, "options": self._options},
            corrected=sorted(self._corrected),
            terms=sorted(self._terms),
            exchanges=exchanges,
        )

    def _is_confirmed(self, word: str, translation: str) -> bool:
        """Returns whether a correction only repeats what the model learned from parallel text.

        That includes a compound of the old translation, whose other part translates another word.
        Such a model chooses among synonyms better than an enforced term would.
        """
        if not self._is_supervised or word not in self._old.words or self._old.is_term(word):
            return False
        old = self._old.words[word]
        is_part = len(old) >= _MIN_PART_LETTERS and inflection_stem(old) in translation
        return translation == old or is_part

    def _is_only_negated(self, old: str, new: str) -> bool:
        """Returns whether `new` is `old` with a prefix that translates the sentence's negation."""
        prefix = self._prefix_for_a_word
        return bool(prefix) and new.startswith(prefix + inflection_stem(old))

    def _is_form(self, form: str, word: str) -> bool:
        """Returns whether an entry that is spelled like a form of `word` is no other word."""
        capitals, old = self._codec.casing.forms, self._old
        if word in old.words and (form in capitals) != (word in capitals):
            return False
        if self._orthography.is_among_commonest(form, _FUNCTION_WORDS):
            return False
        had_same_translation = old.words[form].startswith(inflection_stem(old.translate(word)))
        return had_same_translation or self._old_weight(form) == _WEIGHT_IF_DOUBTFUL

    def _old_weight(self, word: str) -> float:
        """Returns how many corrections it takes to outweigh a word's old translation."""
        if self._old.is_term(word) or self._orthography.is_among_commonest(word, _COMMON_WORDS):
            return _WEIGHT_IF_COMMON
        back = self._backward.words.get(self._old.translate(word), "")
        return (
            _WEIGHT_IF_CONFIRMED if back.startswith(inflection_stem(word)) else _WEIGHT_IF_DOUBTFUL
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

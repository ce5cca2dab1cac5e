"""Detects which of a model's two languages a text is in, and warns if it is in the wrong one."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from data_prep.common.normalization import normalise
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.languages import language_name
from unmt_tf.translation.markup.glossary import NO_GLOSSARY
from unmt_tf.translation.markup.span_finder import find_spans
from unmt_tf.translation.markup.spans import Kind, Passage, Span
from unmt_tf.translation.user_warnings import warn

SAMPLE_CHARACTERS = 2000  # A longer sample is slower, and seldom changes the answer.
_UNKNOWN_RANK = 1_000_000  # An unknown word is taken to be as rare as a word of this rank.
# A user's own choice of language is doubted only if the text has this many words, and if the
# other language makes each of them this much likelier on average (in nats). Lower values would
# raise false alarms between close languages.
_MIN_WORDS_TO_DOUBT = 3
_CLEAR_LEAD = 2.0
# If the model knows a smaller share of the words, the user is warned. A higher share would also
# warn about ordinary text in a language with many word forms.
_MIN_KNOWN_SHARE = 1 / 3


class Detection(NamedTuple):
    """What the words of a text say about its language."""

    language: int  # the index of the likelier language
    confidence: float  # from 0 to 100; it falls with the share of unknown words
    words: int  # how many words were examined
    known_words: int  # how many of them the likelier language has
    is_clear: bool  # whether the other language is ruled out


class Detector:
    """A naive Bayes classifier over words, whose probabilities follow their ranks by Zipf's law."""

    def __init__(self, pipeline: TextPipeline) -> None:
        self._labels = pipeline.languages
        self._tokenizers = pipeline.tokenizers
        self._ranks = [
            {word: rank for rank, word in enumerate(codec.words, 1)} for codec in pipeline.codecs
        ]

    def detect(self, passages: Iterable[Passage], default: int = 0) -> Detection:
        """Detects one language for all the passages, from their first words outside markup.

        `default` is the index of the language to choose if both are equally likely.
        """
        sample = _prose_sample(passages)
        words = [
            [token for token in tokenizer.tokenize(sample) if any(map(str.isalpha, token))]
            for tokenizer in self._tokenizers
        ]
        log_likelihoods = [
            sum(math.log(_UNKNOWN_RANK / ranks[word]) for word in its_words if word in ranks)
            for ranks, its_words in zip(self._ranks, words, strict=True)
        ]
        lead = abs(log_likelihoods[0] - log_likelihoods[1])
        language = log_likelihoods.index(max(log_likelihoods)) if lead else default
        count = len(words[language])
        known = sum(word in self._ranks[language] for word in words[language])
        probability = 1 / (1 + math.exp(-lead))
        confidence = round(100 * probability * known / max(count, 1), 1)
        is_clear = count >= _MIN_WORDS_TO_DOUBT and lead >= _CLEAR_LEAD * count
        return Detection(language, confidence, count, known, is_clear)

    def warn_if_in_doubt(self, detection: Detection, source: int) -> None:
        """Tells the user if the text seems not to be in the language with the index `source`."""
        if detection.known_words < _MIN_KNOWN_SHARE * detection.words:
            first, second = map(language_name, self._labels)
            warn(
                "The model knows few of these words, so the text may be in neither "
                f"{first} nor {second}."
            )
        elif detection.is_clear and detection.language != source:
            found, expected = (language_name(self._labels[i]) for i in (detection.language, source))
            warn(f"The text looks like {found}, not {expected}.")


def _prose_sample(passages: Iterable[Passage]) -> str:
    """Returns the start of the text in lower case, without markup, addresses or placeholders."""
    texts, room = [], SAMPLE_CHARACTERS
    for passage in passages:
        text = _prose(passage).strip()[:room]
        if text:
            # A document's parser has removed its markup, but plain text may hold tags and URLs too.
            texts.append(_prose(find_spans([Span(Kind.TEXT, text)], NO_GLOSSARY, False)))
            room -= len(text)
        if not room:
            break
    return normalise(" ".join(texts)).lower()


def _prose(passage: Passage) -> str:
    return " ".join(span.text for span in passage if span.kind is Kind.TEXT)

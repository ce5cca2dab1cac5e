"""Which of a model's two languages a text is in."""

import math

from data_prep.common.normalization import normalise
from data_prep.vocabulary.pipeline import TextPipeline

_SAMPLE = 2000  # characters
_UNKNOWN_RANK = 1_000_000


class Detector:
    """Naive Bayes over words, whose probabilities follow their ranks by Zipf's law."""

    def __init__(self, pipeline: TextPipeline) -> None:
        self._pipeline = pipeline
        self._ranks = [
            {word: rank for rank, word in enumerate(codec.words, 1)} for codec in pipeline.codecs
        ]

    def detect(self, text: str) -> dict[str, str | float]:
        """The `confidence` is from 0 to 100. It sinks with the share of unknown words."""
        sample = normalise(text[:_SAMPLE]).lower()
        words = [
            [token for token in tokenizer.tokenize(sample) if any(map(str.isalpha, token))]
            for tokenizer in self._pipeline.tokenizers
        ]
        costs = [
            sum(math.log(ranks.get(word, _UNKNOWN_RANK) / _UNKNOWN_RANK) for word in its_words)
            for ranks, its_words in zip(self._ranks, words, strict=True)
        ]
        language = costs.index(min(costs))
        probability = 1 / (1 + math.exp(min(costs) - max(costs)))
        known = sum(word in self._ranks[language] for word in words[language])
        confidence = 100 * probability * known / max(len(words[language]), 1)
        return {"language": self._pipeline.languages[language], "confidence": round(confidence, 1)}

"""+UBWE agreement of Table 1, in both forms of Sun et al. 2019.

Each holds one language's encoder embeddings to the other's decoder embeddings, both ways round.
"""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.stages import Prepared
from data_prep.store import Ints
from data_prep.text.symbols import FIRST_PIECE, PAD
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import STREAMS
from unmt_tf.data.randomness import Randomness, dropout
from unmt_tf.layers.basic import Linear
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import HEAD, Losses, Objective, Translated
from unmt_tf.objectives.discriminator import Discriminator, both_players
from unmt_tf.regularizers.base import Head, Loss, cosine

_COUNTED = 10_000_000  # ids of each text
_WORDS = 128  # of each language in a step
_DROPOUT, _SMOOTHING, _BETA = 0.1, 0.1, 0.001  # as in MUSE


def own_words(data: Prepared) -> list[Ints]:
    """Each language's ids. One that both write goes to the text that uses it more."""
    size = data.pipeline.codecs[-1].ids.stop
    texts = [each.ids[:_COUNTED] for each in data.real()]
    first, second = (np.bincount(ids, minlength=size)[FIRST_PIECE:] / len(ids) for ids in texts)
    return [FIRST_PIECE + np.flatnonzero(more) for more in (first > second, second > first)]


class _Agreement(Objective):
    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        self._words = own_words(data)
        self._directions = ["-".join(config.languages), "-".join(config.languages[::-1])]


class _Pairs(Head):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.pairs = [
            self.add_weight((2, size), "zeros", "int64", trainable=False) for size in sizes
        ]
        self.built = True


class AgreementRegularization(_Agreement):
    """1 − cos over the word pairs that are closest by CSLS."""

    head: _Pairs

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        self.head = _Pairs([min(config.agreement.pairs, len(each)) for each in self._words])

    def before_step(self, step: int) -> None:
        if (step - 1) % self._config.agreement.refresh:
            return
        embeddings = self._model.embeddings
        x, y = embeddings.encoder_vectors().numpy(), embeddings.decoder_vectors().numpy()
        for direction, pairs in enumerate(self.head.pairs):
            sources, targets = self._words[direction], self._words[1 - direction]
            best, scores = nearest_by_csls(x[sources], y[targets])
            kept = np.argsort(-scores, kind="stable")[: pairs.shape[1]]
            pairs.assign(np.stack([sources[kept], targets[best[kept]]]))

    def losses(self, example: Any, translated: Mapping[str, Translated]) -> Losses:
        embeddings, losses = self._model.embeddings, {}
        for direction, pairs in zip(self._directions, self.head.pairs, strict=True):
            x, y = embeddings.encoder_vectors(pairs[0]), embeddings.decoder_vectors(pairs[1])
            losses[f"agreement/{direction}"] = Loss.over(1 - cosine(x, y), tf.ones(x.shape[0]))
        return {"agreement.weight": losses}


class _Players(Head):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.maps = [Linear(width, width, "identity", bias=False) for _ in range(2)]
        self.discriminators = [Discriminator(width, hidden, 2) for _ in range(2)]
        self.built = True

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return [variable for each in self.discriminators for variable in each.trainable_variables]


class AdversarialAgreement(_Agreement):
    """L_D = −log(1 − D(Wx)) − log D(y) and L_G = −log D(Wx) − log(1 − D(y)), on drawn words."""

    head: _Players

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        self.head = _Players(config.model.width, config.agreement.hidden)

    def read(self, step: int, part: int, parts: int) -> tuple[Ints, Ints]:
        """[2, rows] ids by language, and the keys of their dropout."""
        rng = np.random.default_rng([self._config.seed, STREAMS.index("agreement"), step])
        ids: Ints = np.array([rng.choice(words, _WORDS) for words in self._words], np.int32)
        keys, filling = rng.integers(2**32, size=ids.shape, dtype=np.uint32), (0, -_WORDS % parts)
        own = [np.split(np.pad(each, [(0, 0), filling]), parts, 1)[part] for each in (ids, keys)]
        return own[0], own[1]

    def losses(self, example: Any, translated: Mapping[str, Translated]) -> Losses:
        (ids, keys), embeddings, losses = example, self._model.embeddings, {}
        for source, direction in enumerate(self._directions):
            judge, random = self.head.discriminators[source], Randomness(keys[source], HEAD)
            x = self.head.maps[source](embeddings.encoder_vectors(ids[source]))
            y = embeddings.decoder_vectors(ids[1 - source])
            fake = both_players(judge(dropout(x, _DROPOUT, random)), 0, _SMOOTHING)
            real = both_players(judge(dropout(y, _DROPOUT, random)), 1, _SMOOTHING)
            mask = tf.cast(ids[source] != PAD, tf.float32)
            losses[f"agreement_d/{direction}"] = Loss.over(fake[0] + real[0], mask, adversary=True)
            losses[f"agreement_g/{direction}"] = Loss.over(fake[1] + real[1], mask)
        return {"agreement.weight": losses}

    def after_step(self, step: int) -> None:
        """W ← (1 + β)·W − β·W·Wᵀ·W keeps W near a rotation."""
        for each in self.head.maps:
            w = tf.convert_to_tensor(each.kernel)
            each.kernel.assign((1 + _BETA) * w - _BETA * w @ tf.transpose(w) @ w)


AGREEMENTS = {"adversarial": AdversarialAgreement, "regularization": AgreementRegularization}

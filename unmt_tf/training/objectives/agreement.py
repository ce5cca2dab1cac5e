"""The +UBWE agreement row of Table 1, in both forms of Sun et al. 2019.

UBWE stands for unsupervised bilingual word embeddings. Both forms keep the encoder's embeddings of
one language close to the decoder's embeddings of the other, in both directions.
"""

from collections.abc import Callable, Mapping

import keras
import numpy as np
import tensorflow as tf

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Ints
from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import FIRST_SUBWORD, PAD
from unmt_tf.config.schema import Config
from unmt_tf.model.basic import Linear
from unmt_tf.model.randomness import Randomness, dropout
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Head, Loss, cosine
from unmt_tf.training.data.batches import Batch, Purpose, Shard
from unmt_tf.training.objectives.adversarial import Discriminator, gan_losses
from unmt_tf.training.objectives.base import (
    AnyObjective,
    Losses,
    NoBatch,
    Objective,
    ObjectiveWithoutBatch,
    Scheduled,
    Stream,
    Translated,
)

_COUNTED_IDS = 10_000_000  # from the start of each text; more would take longer to count
_BATCH_WORDS = 128  # of each language in a step; more give a steadier gradient at more cost
_DROPOUT, _SMOOTHING, _BETA = 0.1, 0.1, 0.001  # as in MUSE


def _ids_by_language(data: Prepared) -> list[Ints]:
    """Returns the ids of each language. A shared id goes to the language that uses it more."""
    size = data.pipeline.vocabulary_size
    texts = [sentences.ids[:_COUNTED_IDS] for sentences in data.real()]
    first, second = (np.bincount(ids, minlength=size)[FIRST_SUBWORD:] / len(ids) for ids in texts)
    return [FIRST_SUBWORD + np.flatnonzero(more) for more in (first > second, second > first)]


class _Pairs(Head):
    """The current word pairs of each direction, as [2, pairs]: source ids and their target ids."""

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.pairs = [
            self.add_weight((2, size), "zeros", "int64", trainable=False) for size in sizes
        ]
        self.built = True


class AgreementRegularization(ObjectiveWithoutBatch):
    """Minimises 1 − cos(x, y) over the word pairs that are closest by CSLS."""

    head: _Pairs

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model)
        self._ids = _ids_by_language(data)
        self.head = _Pairs([min(config.agreement.pairs, len(ids)) for ids in self._ids])

    def before_step(self, step: int) -> None:
        """Searches for the closest word pairs again, every `agreement.refresh` steps."""
        if (step - 1) % self._config.agreement.refresh:
            return
        embeddings = self._model.embeddings
        x, y = embeddings.encoder_vectors().numpy(), embeddings.decoder_vectors().numpy()
        for direction, pairs in zip(BOTH_DIRECTIONS, self.head.pairs, strict=True):
            sources, targets = self._ids[direction.source], self._ids[direction.target]
            best, scores = nearest_by_csls(x[sources], y[targets])
            kept = np.argsort(-scores, kind="stable")[: pairs.shape[1]]
            pairs.assign(np.stack([sources[kept], targets[best[kept]]]))

    def losses(self, example: NoBatch, translated: Mapping[str, Translated]) -> Losses:
        embeddings, losses = self._model.embeddings, {}
        for direction, pairs in zip(BOTH_DIRECTIONS, self.head.pairs, strict=True):
            x, y = embeddings.encoder_vectors(pairs[0]), embeddings.decoder_vectors(pairs[1])
            name = f"agreement/{direction.name(self._config.languages)}"
            losses[name] = Loss.over(1 - cosine(x, y), tf.ones(x.shape[0]))
        return {"agreement.weight": losses}


class _Players(Head):
    """A mapping W and a discriminator D for each source language."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.maps = [Linear(width, width, "identity", bias=False) for _ in range(2)]
        self.discriminators = [Discriminator(width, hidden, 2) for _ in range(2)]
        self.built = True

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return [variable for d in self.discriminators for variable in d.trainable_variables]


class AdversarialAgreement(Objective[Batch, Batch]):
    """A GAN on randomly drawn words: W maps encoder embeddings x to pass for decoder embeddings y.

    The losses are L_D = −log(1 − D(Wx)) − log D(y) and L_G = −log D(Wx) − log(1 − D(y)).
    """

    head: _Players

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model)
        self._ids = _ids_by_language(data)
        self.head = _Players(config.model.width, config.agreement.hidden)

    def read(self, step: int, shard: Shard) -> Batch:
        """Returns a batch of single words, whose ids have the shape [2, words]."""
        rng = np.random.default_rng([self._config.seed, Purpose.AGREEMENT, step - 1])
        ids = np.array([rng.choice(choices, _BATCH_WORDS) for choices in self._ids], np.int32)
        keys = rng.integers(2**32, size=ids.shape, dtype=np.uint32)
        rows = shard.rows(_BATCH_WORDS)
        return Batch(*(shard.filled(array[:, rows], _BATCH_WORDS) for array in (ids, keys)))

    def example(self, batch: Batch, scheduled: Scheduled) -> Batch:
        return batch

    def losses(self, example: Batch, translated: Mapping[str, Translated]) -> Losses:
        embeddings, losses = self._model.embeddings, {}
        for direction in BOTH_DIRECTIONS:
            source = direction.source
            mapping, discriminator = self.head.maps[source], self.head.discriminators[source]
            random = Randomness(example.keys[source], Stream.HEAD)
            x = mapping(embeddings.encoder_vectors(example.ids[source]))
            y = embeddings.decoder_vectors(example.ids[direction.target])
            fake = gan_losses(discriminator(dropout(x, _DROPOUT, random)), 0, _SMOOTHING)
            real = gan_losses(discriminator(dropout(y, _DROPOUT, random)), 1, _SMOOTHING)
            loss_d = fake.discriminator + real.discriminator
            loss_g = fake.generator + real.generator
            mask = tf.cast(example.ids[source] != PAD, tf.float32)
            name = direction.name(self._config.languages)
            losses[f"agreement_d/{name}"] = Loss.over(loss_d, mask, adversary=True)
            losses[f"agreement_g/{name}"] = Loss.over(loss_g, mask)
        return {"agreement.weight": losses}

    def after_step(self, step: int) -> None:
        """Keeps each W close to a rotation, by W ← (1 + β)·W − β·W·Wᵀ·W."""
        for mapping in self.head.maps:
            w = tf.convert_to_tensor(mapping.kernel)
            mapping.kernel.assign((1 + _BETA) * w - _BETA * w @ tf.transpose(w) @ w)


AGREEMENTS: dict[str, Callable[[Config, Transformer, Prepared], AnyObjective]] = {
    "adversarial": AdversarialAgreement,
    "regularization": AgreementRegularization,
}

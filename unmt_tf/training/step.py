"""The training step: the only code that holds a gradient tape or an optimizer."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import Example, Objective, Scheduled
from unmt_tf.regularizers.base import Loss, Regularizer
from unmt_tf.training.adam import Adam

Named = dict[str, tf.Tensor]


class State(keras.Model):
    """Every variable that training changes, and so all that a checkpoint holds."""

    def __init__(self, config: Config, model: Transformer, regularizer: Regularizer | None) -> None:
        super().__init__()
        self.model, self.regularizer = model, regularizer
        self.adam = Adam(config.optimizer, self.trainable_variables)
        self.built = True

    def group(self, adversary: bool) -> list[keras.Variable]:
        """The adversary's variables, or all the others."""
        own = set(map(id, self.regularizer.adversary_variables if self.regularizer else []))
        return [each for each in self.trainable_variables if (id(each) in own) == adversary]


class Report(NamedTuple):
    losses: Named  # each a mean, before its weight
    gradient_norm: tf.Tensor  # not finite if the update was skipped


class Step:
    """Eq. 6: one update on the weighted sum of every objective's losses."""

    def __init__(
        self,
        strategy: tf.distribute.Strategy,
        state: State,
        objectives: Sequence[Objective],
        clip_norm: float,
    ) -> None:
        self._strategy, self._state, self._objectives = strategy, state, objectives
        self._clip_norm = clip_norm
        self._groups = {adversary: state.group(adversary) for adversary in (False, True)}

    def __call__(self, batches: Sequence[Batch], scheduled: dict[str, float]) -> Report:
        """Takes one global batch for each objective."""
        count = self._strategy.num_replicas_in_sync
        shards = self._strategy.experimental_distribute_values_from_function(
            lambda replica: tf.nest.map_structure(
                tf.constant,
                [each.shard(replica.replica_id_in_sync_group, count) for each in batches],
            )
        )
        values = {key: tf.constant(np.float32(value)) for key, value in scheduled.items()}
        return self._distributed(shards, values)

    @tf.function(autograph=False)
    def _distributed(self, batches: Sequence[Batch], scheduled: Scheduled) -> Report:
        report = self._strategy.run(self._on_replica, (batches, scheduled))
        return self._strategy.experimental_local_results(report)[0]

    def _on_replica(self, batches: Sequence[Batch], scheduled: Scheduled) -> Report:
        """XLA compiles each part; what crosses replicas stays outside it."""
        examples = self.examples(batches, scheduled)
        if self._strategy.num_replicas_in_sync == 1:
            losses, gradients = self.gradients(examples, scheduled, None)
        else:
            replicas = tf.distribute.get_replica_context()
            counts = replicas.all_reduce("SUM", self._counts(examples))
            losses, gradients = replicas.all_reduce(
                "SUM", self.gradients(examples, scheduled, counts)
            )
        return Report(losses, self._update(gradients, scheduled["learning_rate"]))

    @tf.function(jit_compile=True, autograph=False)
    def examples(self, batches: Sequence[Batch], scheduled: Scheduled) -> list[Example]:
        pairs = zip(self._objectives, batches, strict=True)
        return [objective.example(batch, scheduled) for objective, batch in pairs]

    @tf.function(jit_compile=True, autograph=False)
    def _counts(self, examples: Sequence[Example]) -> Named:
        """Cheap: XLA drops all of the forward pass that the counts do not need."""
        return {name: loss.count for _, name, loss in self._losses(examples)}

    @tf.function(jit_compile=True, autograph=False)
    def gradients(
        self, examples: Sequence[Example], scheduled: Scheduled, counts: Named | None
    ) -> tuple[Named, list[list[tf.Tensor]]]:
        """This replica's share of each mean loss, and of each group's gradients."""
        means, totals = {}, {adversary: tf.constant(0.0) for adversary in self._groups}
        with tf.GradientTape(persistent=True) as tape:
            for weight, name, loss in self._losses(examples):
                means[name] = loss.total / tf.maximum(counts[name] if counts else loss.count, 1)
                totals[bool(loss.adversary)] += scheduled[weight] * means[name]
        gradients = [
            tape.gradient(totals[adversary], group, unconnected_gradients="zero")
            for adversary, group in self._groups.items()
        ]
        return means, [list(map(tf.convert_to_tensor, group)) for group in gradients]

    def _losses(self, examples: Sequence[Example]) -> list[tuple[str, str, Loss]]:
        return [
            (weight, name, loss)
            for objective, example in zip(self._objectives, examples, strict=True)
            for weight, losses in objective.losses(example).items()
            for name, loss in losses.items()
        ]

    @tf.function(jit_compile=True, autograph=False)
    def _update(self, gradients: list[list[tf.Tensor]], rate: tf.Tensor) -> tf.Tensor:
        """Clips each group on its own, and skips the update if any gradient is not finite."""
        clipped, norms = {}, []
        for group, own in zip(self._groups.values(), gradients, strict=True):
            if group:
                own, norm = tf.clip_by_global_norm(own, self._clip_norm)
                clipped |= dict(zip(map(id, group), own, strict=True))
                norms.append(norm)
        variables, norm = self._state.trainable_variables, tf.norm(norms)
        ordered = [clipped[id(variable)] for variable in variables]
        self._state.adam.apply(variables, ordered, rate, tf.math.is_finite(norm))
        return norm

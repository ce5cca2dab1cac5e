"""The training step: the only code that holds a gradient tape or an optimizer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.layers.precision import precision
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import Objective, Scheduled
from unmt_tf.objectives.likelihood import translate_together
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.adam import Adam
from unmt_tf.training.devices import choose_precision
from unmt_tf.training.muon import Muon

Named = dict[str, tf.Tensor]
ByObjective = dict[str, Any]  # batches or examples
Gradients = list[list[tf.Tensor]]  # by group of variables


class State(keras.Model):
    """Every variable that training changes, and so all that a checkpoint holds."""

    def __init__(
        self, config: Config, model: Transformer, objectives: Mapping[str, Objective]
    ) -> None:
        super().__init__()
        heads = {name: each.head for name, each in objectives.items() if each.head is not None}
        self.model, self.regularizer = model, heads.pop("back_translation", None)
        self.rivals = list(heads.values())
        self._is_muons = frozenset(id(v) for v in model.block_matrices() if config.optimizer.muon)
        self.adam = Adam(config.optimizer, self.share(muons=False))
        self.muon = Muon(config.optimizer.muon, self.share(muons=True)) if self._is_muons else None
        self.built = True

    def share(self, muons: bool) -> list[keras.Variable]:
        """The variables that Muon moves, or those that Adam does."""
        return [each for each in self.trainable_variables if (id(each) in self._is_muons) == muons]

    def group(self, adversary: bool) -> list[keras.Variable]:
        """The adversary's variables, or all the others."""
        heads = [each for each in (self.regularizer, *self.rivals) if each is not None]
        own = {id(variable) for head in heads for variable in head.adversary_variables}
        return [each for each in self.trainable_variables if (id(each) in own) == adversary]


class Report(NamedTuple):
    losses: Named  # each a mean, before its weight
    gradient_norm: tf.Tensor  # not finite if the update was skipped


class Step:
    """Eq. 6: one update on the weighted sum of every objective's losses."""

    def __init__(
        self,
        config: Config,
        strategy: tf.distribute.Strategy,
        state: State,
        objectives: Mapping[str, Objective],
    ) -> None:
        self._config, self._strategy, self._state = config, strategy, state
        self.objectives = objectives
        self.precision = choose_precision(config.train.precision)
        self._groups = {adversary: state.group(adversary) for adversary in (False, True)}

    def __call__(
        self, read: Callable[[int, int], ByObjective], scheduled: dict[str, float]
    ) -> Report:
        """`read(part, parts)` gives that share of each objective's batch."""
        turns = self._config.train.accumulation
        count = turns * self._strategy.num_replicas_in_sync

        def own_parts(replica: tf.distribute.experimental.ValueContext) -> Any:
            first = turns * replica.replica_id_in_sync_group
            return tf.nest.map_structure(
                tf.constant, [read(first + i, count) for i in range(turns)]
            )

        parts = self._strategy.experimental_distribute_values_from_function(own_parts)
        values = {key: tf.constant(np.float32(value)) for key, value in scheduled.items()}
        return self._distributed(parts, values)

    @tf.function(autograph=False)
    def _distributed(self, parts: Sequence[ByObjective], scheduled: Scheduled) -> Report:
        report = self._strategy.run(self._on_replica, (parts, scheduled))
        return self._strategy.experimental_local_results(report)[0]

    def _on_replica(self, parts: Sequence[ByObjective], scheduled: Scheduled) -> Report:
        """XLA compiles each stage; what crosses replicas stays outside it."""
        examples: list[ByObjective] = []
        for batches in parts:
            with tf.control_dependencies(tf.nest.flatten(examples[-1:])):
                examples.append(self.examples(batches, scheduled))
        if len(parts) * self._strategy.num_replicas_in_sync == 1:
            losses, gradients = self.gradients(examples[0], scheduled, None)
        else:
            counts = _sum_over_batch(self._counts, examples)
            losses, gradients = _sum_over_batch(
                lambda part: self.gradients(part, scheduled, counts), examples
            )
        return Report(losses, self.update(gradients, scheduled["learning_rate"]))

    @tf.function(jit_compile=True, autograph=False)
    def examples(self, batches: ByObjective, scheduled: Scheduled) -> ByObjective:
        with precision(self.precision):
            return {n: each.example(batches[n], scheduled) for n, each in self.objectives.items()}

    def losses(self, examples: ByObjective) -> list[tuple[str, str, Loss]]:
        """Each loss, after the config key of its weight and its own name."""
        sides = {n: e.source_languages for n, e in self.objectives.items() if e.source_languages}
        shared, smoothing = [examples[name] for name in sides], self._config.train.label_smoothing
        results = translate_together(self._state.model, shared, list(sides.values()), smoothing)
        translated = dict(zip(sides, results, strict=True))
        return [
            (weight, name, loss)
            for key, objective in self.objectives.items()
            for weight, losses in objective.losses(examples[key], translated).items()
            for name, loss in losses.items()
        ]

    @tf.function(jit_compile=True, autograph=False)
    def _counts(self, examples: ByObjective) -> Named:
        """Cheap: XLA drops all of the forward pass that the counts do not need."""
        return {name: loss.count for _, name, loss in self.losses(examples)}

    @tf.function(jit_compile=True, autograph=False)
    def gradients(
        self, examples: ByObjective, scheduled: Scheduled, counts: Named | None
    ) -> tuple[Named, Gradients]:
        """This part's share of each mean loss and gradient. `counts` are the whole batch's."""
        means, totals = {}, {adversary: tf.constant(0.0) for adversary in self._groups}
        with tf.GradientTape(persistent=True) as tape, precision(self.precision):
            for weight, name, loss in self.losses(examples):
                means[name] = loss.total / tf.maximum(counts[name] if counts else loss.count, 1)
                totals[bool(loss.adversary)] += scheduled[weight] * means[name]
        return means, [
            _dense_gradients(tape, totals[key], own) for key, own in self._groups.items()
        ]

    @tf.function(jit_compile=True, autograph=False)
    def update(self, gradients: Gradients, rate: tf.Tensor) -> tf.Tensor:
        """Clips each group on its own, and skips the update if any gradient is not finite."""
        clipped: dict[int, tf.Tensor] = {}
        norms = []
        for group, own in zip(self._groups.values(), gradients, strict=True):
            if group:
                own, norm = tf.clip_by_global_norm(own, self._config.optimizer.clip_norm)
                clipped |= dict(zip(map(id, group), own, strict=True))
                norms.append(norm)
        state, norm = self._state, tf.norm(norms)
        optimizers: list[Adam | Muon] = [state.adam, state.muon] if state.muon else [state.adam]
        for optimizer in optimizers:
            variables = state.share(muons=optimizer is state.muon)
            ordered = [clipped[id(variable)] for variable in variables]
            optimizer.apply(variables, ordered, rate, tf.math.is_finite(norm))
        return norm


def _dense_gradients(
    tape: tf.GradientTape, loss: tf.Tensor, variables: Sequence[keras.Variable]
) -> list[tf.Tensor]:
    """Zeros where the loss does not reach: the tape cannot make those for Keras variables."""
    found = zip(variables, tape.gradient(loss, variables), strict=True)
    return [tf.zeros(v.shape) if g is None else tf.convert_to_tensor(g) for v, g in found]


def _sum_over_batch(function: Callable[[Any], Any], parts: Sequence[Any]) -> Any:
    """Sums over this replica's parts, one at a time to bound memory, and then over replicas."""
    total = function(parts[0])
    for part in parts[1:]:
        with tf.control_dependencies(tf.nest.flatten(total)):
            total = tf.nest.map_structure(tf.add, total, function(part))
    return tf.distribute.get_replica_context().all_reduce("SUM", total)

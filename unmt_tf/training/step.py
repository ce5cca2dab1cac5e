"""The training step, Eq. 6: the only code that takes a gradient or applies an optimizer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.model.compile_cache import refuse_if_damaged
from unmt_tf.model.precision import precision
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.cluster import choose_precision
from unmt_tf.training.data.batches import Shard
from unmt_tf.training.objectives.base import Objective, Scheduled
from unmt_tf.training.objectives.likelihood import Packing, translate_together
from unmt_tf.training.state import State

LEFT_OUT = "left_out"  # among the losses: the share of target tokens that found no packed row
ByLoss = dict[str, tf.Tensor]  # by the loss's name
ByObjective = dict[str, Any]  # batches or examples


class Term(NamedTuple):
    """One of the summands of Eq. 6."""

    name: str
    weight_key: str | None  # of its weight, such as "reg.weight" for λ; None: it is only logged
    loss: Loss


class Gradients(NamedTuple):
    main: list[tf.Tensor]  # of `State.main_variables`
    adversary: list[tf.Tensor]  # of `State.adversary_variables`


class Report(NamedTuple):
    losses: ByLoss  # each a mean, before its weight
    gradient_norm: tf.Tensor  # not finite if the update was skipped


class Step:
    """One update on the weighted sum of every objective's losses.

    XLA compiles `examples`, `gradients` and `update`. What crosses replicas stays outside them.
    """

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

    def __call__(self, read: Callable[[Shard], ByObjective], scheduled: dict[str, float]) -> Report:
        """`read` gives a shard of each objective's batch. `scheduled` has this step's weights."""
        micro_batches = self._config.train.accumulation
        shards = micro_batches * self._strategy.num_replicas_in_sync

        def read_for(replica: tf.distribute.experimental.ValueContext) -> Any:
            first = micro_batches * replica.replica_id_in_sync_group
            batches = [read(Shard(first + index, shards)) for index in range(micro_batches)]
            return tf.nest.map_structure(tf.constant, batches)

        batches = self._strategy.experimental_distribute_values_from_function(read_for)
        values = {key: tf.constant(np.float32(value)) for key, value in scheduled.items()}
        try:
            return self._distributed(batches, values)
        except tf.errors.OpError as error:
            refuse_if_damaged(error)
            raise

    @tf.function(autograph=False)
    def _distributed(self, batches: Sequence[ByObjective], scheduled: Scheduled) -> Report:
        report = self._strategy.run(self._on_replica, (batches, scheduled))
        return self._strategy.experimental_local_results(report)[0]

    def _on_replica(self, micro_batches: Sequence[ByObjective], scheduled: Scheduled) -> Report:
        examples: list[ByObjective] = []
        for batches in micro_batches:
            with tf.control_dependencies(tf.nest.flatten(examples[-1:])):  # One at a time.
                examples.append(self.examples(batches, scheduled))
        if len(micro_batches) * self._strategy.num_replicas_in_sync == 1:
            losses, gradients = self.gradients(examples[0], scheduled, None)
        else:
            counts = _sum_over_shards(self.counts, examples)
            losses, gradients = _sum_over_shards(
                lambda shard: self.gradients(shard, scheduled, counts), examples
            )
        return Report(losses, self.update(gradients, scheduled["learning_rate"]))

    @tf.function(jit_compile=True, autograph=False)
    def examples(self, batches: ByObjective, scheduled: Scheduled) -> ByObjective:
        """Adds noise and back-translates. No gradient passes through this."""
        with precision(self.precision):
            return {
                name: objective.example(batches[name], scheduled)
                for name, objective in self.objectives.items()
            }

    def terms(self, examples: ByObjective) -> list[Term]:
        """The forward pass."""
        directions = {
            name: objective.directions
            for name, objective in self.objectives.items()
            if objective.directions
        }
        train, packing = self._config.train, None
        if train.packing:
            lengths = [self.objectives[name].mean_lengths() for name in directions]
            packing = Packing(train.packing, lengths)
        translated = translate_together(
            self._state.model,
            {name: examples[name] for name in directions},
            directions,
            train.label_smoothing,
            packing,
            train.sampled_softmax,
        )
        terms = []
        for name, objective in self.objectives.items():
            for weight_key, losses in objective.losses(examples[name], translated).items():
                terms += [Term(loss_name, weight_key, loss) for loss_name, loss in losses.items()]
        if packing and translated:
            read = sum(tf.math.count_nonzero(examples[name].target) for name in translated)
            read = tf.cast(read, tf.float32)
            placed = sum(loss.count for part in translated.values() for loss in part.losses)
            terms.append(Term(LEFT_OUT, None, Loss(read - placed, read)))
        return terms

    @tf.function(jit_compile=True, autograph=False)
    def counts(self, examples: ByObjective) -> ByLoss:
        """Cheap: XLA drops all of the forward pass that the counts do not need."""
        return {term.name: term.loss.count for term in self.terms(examples)}

    @tf.function(jit_compile=True, autograph=False)
    def gradients(
        self, examples: ByObjective, scheduled: Scheduled, counts: ByLoss | None
    ) -> tuple[ByLoss, Gradients]:
        """Eq. 6, in which each term is a mean over its own count:

            denoising.weight · (L_lm(X) + L_lm(Y))
            + back_translation.weight · (L_bt(X) + L_bt(Y))
            + reg.weight · L_reg

        A discriminator's losses are summed apart, and train only discriminators.

        Gives this shard's share of each mean, and of the gradient. `counts` are the whole batch's,
        or None if the shard is the whole batch.
        """
        means = {}
        main_loss = adversary_loss = tf.constant(0.0)
        with tf.GradientTape(persistent=True) as tape, precision(self.precision):
            for name, weight_key, loss in self.terms(examples):
                means[name] = loss.total / tf.maximum(counts[name] if counts else loss.count, 1)
                if weight_key is None:
                    continue
                if loss.adversary:
                    adversary_loss += scheduled[weight_key] * means[name]
                else:
                    main_loss += scheduled[weight_key] * means[name]
        return means, Gradients(
            _dense_gradients(tape, main_loss, self._state.main_variables()),
            _dense_gradients(tape, adversary_loss, self._state.adversary_variables()),
        )

    @tf.function(jit_compile=True, autograph=False)
    def update(self, gradients: Gradients, rate: tf.Tensor) -> tf.Tensor:
        """Clips the adversary's gradient apart from the rest, and gives the norm of both.

        If that is not finite, nothing changes.
        """
        state = self._state
        clipped: dict[int, tf.Tensor] = {}  # by the variable's id
        norms = []
        for variables, unclipped in [
            (state.main_variables(), gradients.main),
            (state.adversary_variables(), gradients.adversary),
        ]:
            if variables:
                values, norm = tf.clip_by_global_norm(unclipped, self._config.optimizer.clip_norm)
                clipped |= dict(zip(map(id, variables), values, strict=True))
                norms.append(norm)
        norm = tf.norm(norms)
        for optimizer, variables in [
            (state.adam, state.adam_variables()),
            (state.muon, state.muon_variables()),
        ]:
            if optimizer is not None:
                ordered = [clipped[id(variable)] for variable in variables]
                optimizer.apply(variables, ordered, rate, enabled=tf.math.is_finite(norm))
        return norm


def _dense_gradients(
    tape: tf.GradientTape, loss: tf.Tensor, variables: Sequence[keras.Variable]
) -> list[tf.Tensor]:
    """Zeros where the loss does not reach: the tape cannot make those for Keras variables."""
    return [
        tf.zeros(variable.shape) if gradient is None else tf.convert_to_tensor(gradient)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True)
    ]


def _sum_over_shards(function: Callable[[Any], Any], micro_batches: Sequence[Any]) -> Any:
    """Sums over this replica's shards, one at a time to bound memory, and then over replicas."""
    total = function(micro_batches[0])
    for micro_batch in micro_batches[1:]:
        with tf.control_dependencies(tf.nest.flatten(total)):
            total = tf.nest.map_structure(tf.add, total, function(micro_batch))
    return tf.distribute.get_replica_context().all_reduce("SUM", total)

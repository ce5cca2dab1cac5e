"""The training step, Eq. 6. This is the only code that takes a gradient or applies an optimizer.

A batch is split into shards: one for each device, times `train.accumulation`. Each shard's losses
are divided by the counts of the whole batch, so the shards' gradients add up to the batch's.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import keras
import numpy as np
import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.model.compile_cache import record_checksums, remove_damaged_code
from unmt_tf.model.precision import precision
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.cluster import choose_precision
from unmt_tf.training.data.batches import Shard
from unmt_tf.training.objectives.base import AnyObjective, Scheduled, TranslationObjective
from unmt_tf.training.objectives.likelihood import Packing, translate_together
from unmt_tf.training.state import State

# This is reported beside the losses: the share of target tokens that did not fit the packed rows.
LEFT_OUT = "left_out"
ByLoss = dict[str, tf.Tensor]  # a scalar for each loss, by its name
ByObjective = dict[str, Any]  # the batch or the example of each objective, by its name
TensorsT = TypeVar("TensorsT")  # any nested structure of tensors


class Term(NamedTuple):
    """One of the summands of Eq. 6."""

    name: str
    weight_key: str | None  # the config key of its weight, or None if it is only logged
    loss: Loss


class Gradients(NamedTuple):
    """The gradient of each variable, in two groups that are trained by different losses."""

    main: list[tf.Tensor]  # of `State.main_variables`
    adversary: list[tf.Tensor]  # of `State.adversary_variables`


class Report(NamedTuple):
    """What one step measured."""

    losses: ByLoss  # the mean of each loss, before it is weighted
    gradient_norm: tf.Tensor  # not finite if the update was skipped


class Step:
    """Makes one update on the weighted sum of all objectives' losses.

    XLA compiles `examples`, `counts`, `gradients` and `update`. The sums across devices happen
    between them, outside XLA.

    Attributes:
        precision: The type of the matrix products, "float32" or "bfloat16".
        shards: The number of parts that each batch is split into.
    """

    def __init__(
        self,
        config: Config,
        strategy: tf.distribute.Strategy,
        state: State,
        objectives: Mapping[str, AnyObjective],
    ) -> None:
        self._config, self._strategy, self._state = config, strategy, state
        self.objectives = objectives
        self._translation_objectives = {
            name: objective
            for name, objective in objectives.items()
            if isinstance(objective, TranslationObjective)
        }
        self.precision = choose_precision(config.train.precision)
        self.shards = config.train.accumulation * strategy.num_replicas_in_sync
        remove_damaged_code()

    @property
    def shard_dependent_keys(self) -> list[str]:
        """Returns the config keys in use that make the update depend on the number of shards.

        Each shard packs its own rows, and draws its own sample of the output layer.
        """
        if not self._translation_objectives:
            return []
        train, columns = self._config.train, self._state.model.embeddings.output_columns
        in_use = {
            "train.packing": train.packing > 0,
            "train.sampled_softmax": 0 < train.sampled_softmax < columns,
        }
        return [key for key, is_used in in_use.items() if is_used]

    def __call__(self, read: Callable[[Shard], ByObjective], scheduled: dict[str, float]) -> Report:
        """Updates the variables on one batch, and returns the losses and the gradient's norm.

        Args:
            read: Returns one shard of every objective's batch.
            scheduled: This step's loss weights and learning rate, from `scheduled_values`.
        """
        micro_batches = self._config.train.accumulation

        def read_for(replica: tf.distribute.experimental.ValueContext) -> list[ByObjective]:
            first = micro_batches * replica.replica_id_in_sync_group
            batches = [read(Shard(first + index, self.shards)) for index in range(micro_batches)]
            return tf.nest.map_structure(tf.constant, batches)

        batches = self._strategy.experimental_distribute_values_from_function(read_for)
        values = {key: tf.constant(np.float32(value)) for key, value in scheduled.items()}
        traces = self._distributed.experimental_get_tracing_count()
        report = self._distributed(batches, values)
        if self._distributed.experimental_get_tracing_count() > traces:  # XLA has compiled too.
            record_checksums()
        return report

    @tf.function(autograph=False)
    def _distributed(self, batches: Sequence[ByObjective], scheduled: Scheduled) -> Report:
        """Runs the step on every device. They all end with the same report."""
        report = self._strategy.run(self._on_replica, (batches, scheduled))
        return self._strategy.experimental_local_results(report)[0]

    def _on_replica(self, micro_batches: Sequence[ByObjective], scheduled: Scheduled) -> Report:
        """Runs one device's part of the step, on its shards of the batch."""
        examples: list[ByObjective] = []
        for batches in micro_batches:
            # Each waits for the one before it, so that only one takes memory at a time.
            with tf.control_dependencies(tf.nest.flatten(examples[-1:])):
                examples.append(self.examples(batches, scheduled))
        if self.shards == 1:
            losses, gradients = self.gradients(examples[0], scheduled, None)
        else:
            counts = _sum_over_shards(self.counts, examples)
            losses, gradients = _sum_over_shards(
                lambda shard: self.gradients(shard, scheduled, counts), examples
            )
        return Report(losses, self.update(gradients, scheduled["learning_rate"]))

    @tf.function(jit_compile=True, autograph=False)
    def examples(self, batches: ByObjective, scheduled: Scheduled) -> ByObjective:
        """Turns batches into examples, by adding noise and back-translating. It has no gradient."""
        with precision(self.precision):
            return {
                name: objective.example(batches[name], scheduled)
                for name, objective in self.objectives.items()
            }

    def terms(self, examples: ByObjective) -> list[Term]:
        """Runs the forward pass, and returns every objective's losses, not yet weighted."""
        translating = self._translation_objectives
        directions = {name: objective.directions for name, objective in translating.items()}
        train, packing = self._config.train, None
        if train.packing:
            lengths = [objective.mean_lengths() for objective in translating.values()]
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
        """Returns the number of items that each loss averages over.

        This is cheap, since XLA drops the parts of the forward pass that the counts do not need.
        """
        return {term.name: term.loss.count for term in self.terms(examples)}

    @tf.function(jit_compile=True, autograph=False)
    def gradients(
        self, examples: ByObjective, scheduled: Scheduled, counts: ByLoss | None
    ) -> tuple[ByLoss, Gradients]:
        """Returns one shard's part of each mean loss, and of the gradient of Eq. 6:

            denoising.weight · (L_lm(X) + L_lm(Y))
            + back_translation.weight · (L_bt(X) + L_bt(Y))
            + reg.weight · L_reg

        Each term is a mean over its own count. `counts` are those of the whole batch, or None if
        this shard is the whole batch. The discriminators' losses are summed separately, and train
        only the discriminators.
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
        """Clips the gradients and applies the optimizers. Returns the norm before clipping.

        The discriminators' gradient is clipped separately from the rest. If the norm is not finite,
        no variable changes.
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
    """Returns each variable's gradient as a dense tensor, or zeros if the loss does not use it.

    The tape's own option for zeros does not work with Keras variables.
    """
    return [
        tf.zeros(variable.shape) if gradient is None else tf.convert_to_tensor(gradient)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True)
    ]


def _sum_over_shards(
    function: Callable[[ByObjective], TensorsT], micro_batches: Sequence[ByObjective]
) -> TensorsT:
    """Sums `function` over this device's shards, and then over all devices.

    The shards run one at a time, to save memory.
    """
    total = function(micro_batches[0])
    for micro_batch in micro_batches[1:]:
        with tf.control_dependencies(tf.nest.flatten(total)):
            total = tf.nest.map_structure(tf.add, total, function(micro_batch))
    return tf.distribute.get_replica_context().all_reduce("SUM", total)

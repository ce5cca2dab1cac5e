"""Our own training step and search. Most functions set up some work, and return what is timed."""

import functools
from collections.abc import Callable, Sequence
from unittest import mock

import tensorflow as tf

from benchmarks import default_workload, workload
from benchmarks.default_workload import PackedRows
from benchmarks.workload import Size
from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.config.schema import Config, ModelConfig
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.naive import Naive
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data.batches import WHOLE_BATCH, Shard
from unmt_tf.training.data.packed_rows import RowShape
from unmt_tf.training.data.pairs import LexiconPairs
from unmt_tf.training.learner import Learner
from unmt_tf.training.objectives import build_objectives
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.state import State
from unmt_tf.training.step import ByObjective, Step
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

Timed = Callable[[], object]


class SourceLengthTransformer(Transformer):
    """A model whose output is limited to the length of its source.

    An untrained model may stop anywhere, so every system is made to write as much as it reads.
    """

    def max_output_lengths(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        return tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)


def untrained(size: Size) -> Transformer:
    """Returns a model of that size with random weights, which writes as many tokens as it reads."""
    return _model_without_eos(size.config().model, size.subword_ids)


def _model_without_eos(shape: ModelConfig, subword_ids: Sequence[range]) -> Transformer:
    """Returns a model that never chooses EOS, and so always writes up to its length limit."""
    model = SourceLengthTransformer(shape, subword_ids)
    model.embeddings.bias.assign(tf.one_hot(EOS, subword_ids[1].stop) * -50)
    return model


@functools.cache
def _default_learner(config: Config) -> Learner:
    def new_model(shape: ModelConfig, pipeline: TextPipeline) -> Transformer:
        return _model_without_eos(shape, [codec.ids for codec in pipeline.codecs])

    with mock.patch("unmt_tf.training.learner.new_model", new_model):
        return Learner(config, default_workload.data(), Cluster().strategy)


def default_steps(config: Config, steps: Sequence[int]) -> Timed:
    """Returns a function that runs `steps` as a real run does, including reading the batches."""
    learner = _default_learner(config)
    return lambda: [float(learner.learn(step).gradient_norm) for step in steps]


def default_generation(config: Config) -> Timed:
    """Returns a function that generates one round of back-translations in both directions."""
    backend = TensorFlowBackend(_default_learner(config).state.model)
    texts = default_workload.sentences_of_a_round()
    return lambda: [
        backend.translate(texts[direction.source], direction) for direction in BOTH_DIRECTIONS
    ]


def packed_rows(config: Config, steps: Sequence[int]) -> PackedRows:
    """Returns how many tokens the steps read, and how many of them their losses count."""
    learner = Learner(config, default_workload.data(), tf.distribute.get_strategy())
    objectives, read, trained = learner.objectives, 0, 0
    for step in steps:
        values = {k: tf.constant(v, tf.float32) for k, v in scheduled_values(config, step).items()}
        batches = {name: part.read(step, WHOLE_BATCH) for name, part in objectives.items()}
        examples = learner.step.examples(tf.nest.map_structure(tf.constant, batches), values)
        read += sum(int(tf.math.count_nonzero(example.target)) for example in examples.values())
        counts = learner.step.counts(examples)
        trained += sum(int(counts[name]) for name in counts if name.startswith(tuple(objectives)))
    shape = RowShape.fitting(
        [example.target.shape[0] // 2 for example in examples.values()],
        [objective.mean_lengths() for objective in objectives.values()],
        (0, max(example.target.shape[1] for example in examples.values())),
        config.train.packing,
    )
    return PackedRows(read, trained, len(steps) * 2 * shape.rows * shape.target_length)


@functools.cache
def _step(size: Size, config: Config) -> Step:
    strategy = Cluster().strategy
    with strategy.scope():
        model = untrained(size)
        objectives = build_objectives(config, model, workload.demo())
        regularizer = objectives["back_translation"].head
        heads = {} if regularizer is None else {"back_translation": regularizer}
        state = State(config.optimizer, model, heads)
    objectives["back_translation"].before_step(1)
    return Step(config, strategy, state, objectives)


@functools.cache
def _pairs(config: Config) -> LexiconPairs:
    return LexiconPairs(config, workload.demo())


def _read(size: Size, config: Config, step: int, shard: Shard = WHOLE_BATCH) -> ByObjective:
    """Returns the batch of each objective for a step.

    The model generates every synthetic source, so the lexicon's sources only set their length.
    """
    batches = workload.batches(size, config, step, shard)
    pairs = _pairs(config).read(step, shard)._replace(target=batches["back_translation"].ids)
    return {"denoising": batches["denoising"], "back_translation": pairs}


def train(size: Size, steps: Sequence[int], reg: str, *assignments: str) -> Timed:
    """Returns a function that runs the paper's training step with the regularizer `reg`."""
    config = size.config(reg, *assignments)
    step, scheduled = _step(size, config), scheduled_values(config, 1)
    reads = [functools.partial(_read, size, config, number) for number in steps]
    return lambda: [float(step(read, scheduled).gradient_norm) for read in reads]


def generation(size: Size, steps: Sequence[int]) -> Timed:
    """Returns a function that runs only the noise and the back-translation of float32 steps."""
    config = size.config("none", "train.precision=float32")
    step = _step(size, config)
    scheduled = {k: tf.constant(v, tf.float32) for k, v in scheduled_values(config, 1).items()}
    batches = tf.nest.map_structure(tf.constant, [_read(size, config, number) for number in steps])
    return lambda: [
        step.examples(batch, scheduled)["back_translation"].source.numpy() for batch in batches
    ]


def refresh(size: Size) -> Timed:
    """Returns a function that searches once for the `naive` regularizer's nearest neighbours."""
    naive = Naive(size.config().reg, size.vocabulary_size, size.width)
    embeddings = untrained(size).embeddings
    return lambda: naive.refresh(embeddings.encoder_vectors())


def two_largest_steps(reg: str) -> None:
    """Runs two training steps of the largest model, and fails if a gradient is not finite."""
    step = train(workload.LARGEST, (2,), reg)
    tf.debugging.check_numerics([step(), step()], "the gradient norm")


def translate(size: Size, beam: int) -> Timed:
    """Returns a function that translates the demo sentences with an untrained model."""
    backend, sentences = TensorFlowBackend(untrained(size)), workload.sentences()
    return lambda: backend.translate(sentences, Direction.into(1), beam)


def matrix_product(side: int, precision: str) -> Timed:
    """Returns a function that multiplies two square matrices, which shows the CPU's peak speed."""
    x = tf.cast(tf.random.normal([side, side]), precision)
    return lambda: float(tf.matmul(x, x)[0, 0])

"""The toolkit's own step and search. Each function sets one up, and returns what is timed."""

import functools
from collections.abc import Callable, Sequence

import tensorflow as tf

from benchmarks import workload
from benchmarks.workload import Size
from data_prep.text.symbols import END, PAD
from unmt_tf.config.schema import Config
from unmt_tf.models import decoding
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives import build_objectives
from unmt_tf.regularizers.naive import Naive
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.step import State, Step

Timed = Callable[[], object]


class AsLongAsItsSource(Transformer):
    """Untrained models stop anywhere, so every contender writes as many tokens as it reads."""

    def length_limits(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        return tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)


def untrained(size: Size) -> Transformer:
    model = AsLongAsItsSource(size.config().model, size.pieces)
    model.embeddings.bias.assign(tf.one_hot(END, size.tokens) * -50)
    return model


@functools.cache
def _step(size: Size, config: Config) -> tuple[Step, State]:
    strategy = Cluster().strategy
    with strategy.scope():
        model = untrained(size)
        objectives = build_objectives(config, model, workload.demo())
        state = State(config, model, objectives)
    objectives["back_translation"].before_step(1)
    return Step(config, strategy, state, objectives), state


def train(size: Size, steps: Sequence[int], reg: str, *assignments: str) -> Timed:
    config = size.config(reg, *assignments)
    step, scheduled = _step(size, config)[0], scheduled_values(config, 1)
    reads = [functools.partial(workload.batches, size, config, each) for each in steps]
    return lambda: [float(step(read, scheduled).gradient_norm) for read in reads]


def generation(size: Size, steps: Sequence[int]) -> Timed:
    """The first compiled stage of a float32 step alone: noise and back-translation."""
    config = size.config("none", "train.precision=float32")
    step = _step(size, config)[0]
    scheduled = {k: tf.constant(v, tf.float32) for k, v in scheduled_values(config, 1).items()}
    batches = tf.nest.map_structure(tf.constant, [workload.batches(size, config, s) for s in steps])
    return lambda: [
        step.examples(each, scheduled)["back_translation"].source.numpy() for each in batches
    ]


def refresh(size: Size) -> Timed:
    naive, table = (
        Naive(size.config().reg, size.tokens, size.width),
        untrained(size).embeddings.table,
    )
    return lambda: naive.refresh(tf.convert_to_tensor(table))


def two_largest_steps(reg: str) -> None:
    step = train(workload.LARGEST, (1,), reg)
    tf.debugging.check_numerics([step(), step()], "the gradient norm")


def translate(size: Size, beam: int) -> Timed:
    search, sentences = decoding.Decoding(untrained(size), 1, beam, 1.0), workload.sentences()
    return lambda: search(sentences)


def matrix_product(side: int, precision: str) -> Timed:
    x = tf.cast(tf.random.normal([side, side]), precision)
    return lambda: float(tf.matmul(x, x)[0, 0])

"""Why a regularizer does or does not matter: its gradient and the lexicon, through a run.

python -m benchmarks.probe --to en --dictionary de-en.txt --run DIR [--run DIR]...

It looks at the start and at each checkpoint that `train.checkpoints_kept` left.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from absl import flags
from tabulate import tabulate

from data_prep.corpora import open_corpus
from data_prep.errors import UserError
from data_prep.files import read_json
from data_prep.lexicon.precision import read_dictionary
from data_prep.text.lines import UTF8
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.config.compose import from_flat
from unmt_tf.config.schema import Config
from unmt_tf.lexicon import plain, precision
from unmt_tf.prepare import prepare_data
from unmt_tf.runs.folder import CHECKPOINTS, FORMAT, RECORD

if TYPE_CHECKING:
    from unmt_tf.training.learner import Learner

_BATCHES = 4


def table_gradients(learner: "Learner", config: Config, step: int) -> list[np.ndarray]:
    """On the embedding table, for the batch after `step`: of Eq. 3, and of λ·L_reg."""
    import tensorflow as tf

    from unmt_tf.training.schedules import scheduled_values

    values = {k: tf.constant(np.float32(v)) for k, v in scheduled_values(config, step + 1).items()}
    batches = {name: each.read(step, 0, 1) for name, each in learner.step.objectives.items()}
    examples = learner.step.examples(tf.nest.map_structure(tf.constant, batches), values)
    table = [id(each) for each in learner.state.group(False)].index(
        id(learner.state.model.embeddings.table)
    )
    both, translation = (
        learner.step.gradients(examples, own, None)[1][0][table].numpy()
        for own in (values, values | {"reg.weight": tf.constant(0.0)})
    )
    return [translation, both - translation]


def rows(run: Path, to: str, dictionary: list[tuple[str, str]]) -> Iterator[dict[str, Any]]:
    import tensorflow as tf

    from unmt_tf.models.lexicon import learned_lexicon
    from unmt_tf.training.learner import Learner

    config = from_flat(read_json(run / RECORD, FORMAT)["config"])
    data = prepare_data(config, open_corpus(config.languages, config.data))
    learner, target = Learner(config, data, tf.distribute.get_strategy()), data.languages.index(to)
    learner.step.objectives["back_translation"].before_step(1)
    for checkpoint in [None, *sorted((run / CHECKPOINTS).glob("step-*"))]:
        if checkpoint:
            learner.state.load_weights(checkpoint / "state.weights.h5")
        step = int(checkpoint.name.removeprefix("step-")) if checkpoint else 0
        lexicon = plain(learned_lexicon(learner.state.model, data.pipeline, target))
        score = precision(lexicon, dictionary, data.pipeline, target)
        row = {"run": run.name, "step": step, "precision": score.precision_at_1}
        if learner.state.regularizer is not None:
            # Steps of one bucket, so that XLA compiles once.
            first = step - step % config.train.buckets + config.train.buckets * bool(step)
            steps = range(first, first + _BATCHES * config.train.buckets, config.train.buckets)
            pairs = [table_gradients(learner, config, each) for each in steps]
            translation, regularizer = (np.ravel(each) for each in zip(*pairs, strict=True))
            sizes = np.linalg.norm(translation), np.linalg.norm(regularizer)
            row["gradient ratio"] = sizes[1] / sizes[0]
            row["cosine"] = translation @ regularizer / sizes[0] / max(sizes[1], 1e-30)
        yield row


def _define(values: flags.FlagValues) -> None:
    flags.DEFINE_multi_string("run", [], "A run folder. Repeat it for more.", values)
    flags.DEFINE_string("to", "en", "The language of the dictionary's translations.", values)
    flags.DEFINE_string("dictionary", None, "A file of `source target` lines.", values)


def _probe(values: flags.FlagValues) -> None:
    if not (values.run and values.dictionary):
        raise UserError("give --run and --dictionary")
    dictionary = read_dictionary(Path(values.dictionary), UTF8)
    start_tensorflow()
    found = [row for run in values.run for row in rows(Path(run), values.to, dictionary)]
    print(tabulate(found, "keys", "github", floatfmt=".3g"))


if __name__ == "__main__":
    run_command(__doc__, _define, _probe)

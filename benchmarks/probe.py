"""Shows how much a regularizer matters, by its gradient and the lexicon's precision over a run.

python -m benchmarks.probe --to en --dictionary de-en.txt --run DIR [--run DIR]...

It examines the initial weights and each checkpoint. Raise `train.checkpoints_kept` to keep more.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8
from data_prep.common.text_tables import markdown_table
from data_prep.lexicon.precision import read_dictionary
from unmt_tf.api.lexicons import WordList
from unmt_tf.api.preparation import prepare_data
from unmt_tf.cli.shell import run_command
from unmt_tf.config.schema import Config
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.runs import CHECKPOINTS, read_config
from unmt_tf.training.data.batches import WHOLE_BATCH

if TYPE_CHECKING:
    from unmt_tf.training.learner import Learner

_BATCHES = 4  # for each checkpoint; more would give steadier figures, but take longer

Row = dict[str, str | float]


def embedding_gradients(learner: "Learner", config: Config, step: int) -> list[np.ndarray]:
    """Returns the embedding matrix's gradients on the batch after `step`.

    The first is that of the translation losses (Eq. 3), and the second that of the weighted
    regularizer λ·L_reg. Each is [vocabulary, width].
    """
    import tensorflow as tf

    from unmt_tf.training.schedules import scheduled_values

    values = {k: tf.constant(np.float32(v)) for k, v in scheduled_values(config, step + 1).items()}
    batches = {
        name: objective.read(step + 1, WHOLE_BATCH)
        for name, objective in learner.objectives.items()
    }
    examples = learner.step.examples(tf.nest.map_structure(tf.constant, batches), values)
    matrix = learner.state.model.embeddings.encoder_matrix
    index = list(map(id, learner.state.main_variables())).index(id(matrix))
    both, translation = (
        learner.step.gradients(examples, weights, None)[1].main[index].numpy()
        for weights in (values, values | {"reg.weight": tf.constant(0.0)})
    )
    return [translation, both - translation]


def rows(run: Path, to: str, dictionary: list[tuple[str, str]]) -> Iterator[Row]:
    """Yields a table row for the run's initial weights, and one for each of its checkpoints.

    A row has the learned lexicon's precision on `dictionary`, whose translations are in `to`. If
    the run has a regularizer, it also compares that gradient with the translation losses' gradient.
    """
    import tensorflow as tf

    from unmt_tf.model.weight_files import read_weights
    from unmt_tf.training.learner import Learner
    from unmt_tf.translation.learned_lexicon import learned_lexicon

    config = read_config(run)
    data = prepare_data(config)
    learner = Learner(config, data, tf.distribute.get_strategy())
    direction = Direction.into(data.languages.index(to))
    learner.step.objectives["back_translation"].before_step(1)
    for checkpoint in [None, *sorted((run / CHECKPOINTS).glob("step-*"))]:
        if checkpoint:
            read_weights(learner.state, checkpoint / "state.weights.h5")
        step = int(checkpoint.name.removeprefix("step-")) if checkpoint else 0
        lexicon = learned_lexicon(learner.state.model, data.pipeline, direction)
        score = WordList.of_tokens(lexicon, data.pipeline, direction).precision(dictionary)
        row: Row = {"run": run.name, "step": step, "precision": score.precision_at_1}
        if learner.state.regularizer is not None:
            # These steps all use the same length bucket, so that XLA compiles only once.
            first = step - step % config.train.buckets + config.train.buckets if step else 0
            steps = range(first, first + _BATCHES * config.train.buckets, config.train.buckets)
            pairs = [embedding_gradients(learner, config, number) for number in steps]
            translation, regularizer = (
                np.ravel(gradients) for gradients in zip(*pairs, strict=True)
            )
            sizes = np.linalg.norm(translation), np.linalg.norm(regularizer)
            row["gradient ratio"] = sizes[1] / sizes[0]
            row["cosine"] = translation @ regularizer / sizes[0] / max(sizes[1], 1e-30)
        yield row


def _define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_multi_string("run", [], "A run folder. Repeat it for more.", values)
    flags.DEFINE_string("to", "en", "The language of the dictionary's translations.", values)
    flags.DEFINE_string("dictionary", None, "A file of `source target` lines.", values)


def _format_value(value: str | float) -> str:
    return str(value) if isinstance(value, str | int) else f"{value:.3g}"


def _run(values: flags.FlagValues) -> None:
    if not (values.run and values.dictionary):
        raise UserError("give --run and --dictionary")
    languages = read_config(Path(values.run[0])).languages
    if values.to not in languages:
        raise UserError(f"give --to {' or --to '.join(languages)}")
    source = languages[1 - languages.index(values.to)]
    dictionary = read_dictionary(Path(values.dictionary), (source, values.to), UTF8)
    start_tensorflow()
    found = [row for run in values.run for row in rows(Path(run), values.to, dictionary)]
    headings = list(dict.fromkeys(heading for row in found for heading in row))
    cells = [[_format_value(row.get(heading, "")) for heading in headings] for row in found]
    print(markdown_table([headings, *cells]))


if __name__ == "__main__":
    run_command(__doc__, _define_flags, _run)

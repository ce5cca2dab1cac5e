"""Scores a model or files of translations: BLEU, chrF, TER, and BLEU as multi-bleu.perl gives it.

python -m unmt_tf.evaluate                      # the latest run, on its own test set
python -m unmt_tf.evaluate --model DIR --test de=FILE --test en=FILE
python -m unmt_tf.evaluate --hyp FILE --ref FILE
"""

import json
from collections.abc import Sequence
from pathlib import Path

from absl import flags

from data_prep.corpora.own import read_parallel_flag
from data_prep.errors import UserError
from data_prep.text.lines import Encoding, read_parallel
from data_prep.text.pipeline import saved_languages
from unmt_tf.commands.options import define_encoding_flags, define_model_flag, encoding_from
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.metrics.scores import Scores, p_values, score
from unmt_tf.metrics.table import table
from unmt_tf.runs.folder import RECORD
from unmt_tf.runs.models import find_translator


def _define(values: flags.FlagValues) -> None:
    define_model_flag(values)
    for name, text in [
        ("test", "LANGUAGE=FILE: parallel text, in place of the run's own test set"),
        ("hyp", "A file of translations; several are compared for significance with the first"),
        ("ref", "A file of references, line for line"),
    ]:
        flags.DEFINE_multi_string(name, [], text, values)
    flags.DEFINE_boolean("json", False, "Print one JSON object in place of the table.", values)
    define_encoding_flags(values)


def _score_files(hyp: Sequence[str], ref: Sequence[str], encoding: Encoding) -> dict[str, Scores]:
    if not (hyp and ref):
        raise UserError("--hyp and --ref go together: give both")
    texts = read_parallel([Path(name).expanduser() for name in (*ref, *hyp)], encoding)
    references, systems = texts[: len(ref)], dict(zip(hyp, texts[len(ref) :], strict=True))
    results = {name: score(lines, references) for name, lines in systems.items()}
    if len(systems) > 1:
        for name, p in p_values(systems, references).items():
            results[name]["p_values"] = p
    return results


def parallel_text(model: Path, given: Sequence[str], encoding: Encoding) -> list[list[str]]:
    """That of the `LANGUAGE=FILE` values, or else the test set of the model's run."""
    languages = saved_languages(model)
    if given:
        return list(read_parallel_flag("test", given, languages, encoding).values())
    run = model.resolve().parent
    paths = [run / f"test.{language}" for language in languages]
    if not all(path.is_file() for path in [run / RECORD, *paths]):
        needed = " ".join(f"--test {language}=FILE" for language in languages)
        raise UserError(f"{model} has no test set of its own: give {needed}")
    return read_parallel(paths)


def _evaluate(values: flags.FlagValues) -> None:
    encoding = encoding_from(values)
    if values.hyp or values.ref:
        if values.model or values.test:
            raise UserError("--hyp and --ref score files: leave out --model and --test")
        scores = _score_files(values.hyp, values.ref, encoding)
        text = table(scores)
    else:
        model = find_translator(values.model)
        test = parallel_text(model, values.test, encoding)
        start_tensorflow()
        from unmt_tf.evaluation import evaluate_model

        evaluation = evaluate_model(model, test)
        scores, text = evaluation.scores, str(evaluation)
    print(json.dumps(scores, indent=1) if values.json else text)


if __name__ == "__main__":
    run_command(__doc__, _define, _evaluate)

"""Scores a model, its CTranslate2 export, or files of translations by BLEU, chrF and TER.

A model is shown beside two baselines: word-by-word translation, and the untranslated source.

python -m unmt_tf.evaluate                      # the latest run, on its own test set
python -m unmt_tf.evaluate --model DIR --test de=FILE --test en=FILE
python -m unmt_tf.evaluate --hyp FILE --ref FILE
"""

import json

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.options import LanguageFile
from unmt_tf.api.evaluation import evaluate_saved, score_files
from unmt_tf.cli.shared_flags import define_encoding_flags, define_model_flag, encoding_from
from unmt_tf.evaluation.score_table import score_table


def define_flags(values: flags.FlagValues) -> None:
    """Defines the command's flags in `values`."""
    define_model_flag(values)
    for name, text in [
        ("test", "LANGUAGE=FILE: parallel text to score on. Default: the run's own test set"),
        ("hyp", "A file of translations. Further ones are tested for significance against it"),
        ("ref", "A file of reference translations, with one line for each line of --hyp"),
    ]:
        flags.DEFINE_multi_string(name, [], text, values)
    flags.DEFINE_boolean("json", False, "Print one JSON object in place of the table.", values)
    define_encoding_flags(values)


def run(values: flags.FlagValues) -> None:
    """Prints the scores that the flags ask for."""
    encoding = encoding_from(values)
    if values.hyp or values.ref:
        if values.model or values.test:
            raise UserError("--hyp and --ref score files: leave out --model and --test")
        if not (values.hyp and values.ref):
            raise UserError("--hyp and --ref go together: give both")
        scores = score_files(values.hyp, values.ref, encoding)
        text = score_table(scores)
    else:
        test = [LanguageFile.parse(value) for value in values.test]
        evaluation = evaluate_saved(values.model, test, encoding)
        scores, text = evaluation.scores, str(evaluation)
    print(json.dumps(scores, indent=1) if values.json else text)

"""On millions of words, `quick` and `strong` stand for recipes with a phrase-based teacher."""

import dataclasses
import logging
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.corpora.base import Corpus
from data_prep.corpora.user_files import list_files
from unmt_tf.api.preparation import inspect_text
from unmt_tf.config.request import Request
from unmt_tf.storage import runs

FOR_LONG_TEXT = {"quick": "teacher", "strong": "teacher-strong"}
LONG_TEXT = 2_500_000  # words of each language
log = logging.getLogger(__name__)


def suited_to_text(request: Request, corpus: Corpus, run: Path | None = None) -> Request:
    """Whoever gives a size gets the recipe as it is. A `run` that has begun keeps what it had."""
    if request.recipe not in FOR_LONG_TEXT or request.size or request.resolved_size != "small":
        return request
    if request.config.recipe_version == 1:  # That release had no teacher.
        return request
    with_teacher = dataclasses.replace(request, recipe=FOR_LONG_TEXT[request.recipe])
    if request.config.lexicon.method == "teacher" or not _allows_a_teacher(with_teacher):
        return request
    if run is not None and (run / runs.RECORD).exists():
        return with_teacher if runs.read_config(run).lexicon.method == "teacher" else request
    if not _may_be_long(request.config.data):
        return request
    if run is not None:
        runs.check_run(run, request.config)  # before the text is read
    words = min(size.words for size in inspect_text(request.config, corpus).kept.values())
    if words < LONG_TEXT:
        return request
    log.info(
        "With %s words or more in each language, the recipe is %s; --size small would keep %s",
        f"{words:,}",
        with_teacher.recipe,
        request.recipe,
    )
    return with_teacher


def _may_be_long(data: DataOptions) -> bool:
    """Without reading it. Even in a compressed file, a word takes more than a byte."""
    if not data.mono:
        return data.corpus == "novels"
    paths = [path for file in data.mono for path in list_files(file.path, file.language)[0]]
    return sum(path.stat().st_size for path in paths) >= 2 * LONG_TEXT


def _allows_a_teacher(request: Request) -> bool:
    """Not if it would set aside something that the user gave."""
    try:
        config = request.config
    except UserError:
        return False
    return config.train.init is None and not any(k.startswith("lexicon.") for k in request.given)

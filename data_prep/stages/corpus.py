"""The corpus stage: writes a cleaned corpus as files of normalised lines."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from data_prep.cleaning.findings import TextReport
from data_prep.common.errors import UserError
from data_prep.common.lines import write_lines
from data_prep.common.messages import Notices, progress
from data_prep.corpora.base import SPLITS, Corpus
from data_prep.stages.cache import Stage
from data_prep.stages.cleaning import CleanedCorpus
from data_prep.stages.settings import Settings
from data_prep.tokenization.segments import SENTENCE_END
from data_prep.vocabulary.respeller import with_plain_apostrophes

STAGE = Stage("corpus", "reading the corpus")
# Without a dev set, every 20th line is held out for validation, up to 200 lines. More lines would
# make validation steadier but slower, and leave less text to train on.
_HELD_OUT_LINES, _HELD_OUT_STRIDE = 200, 20
_BETWEEN_SENTENCES = regex.compile(rf"{SENTENCE_END}\K |[。？！]\K")
_LONG_LINE_CHARACTERS = 1000  # A longer line is split into one line for each sentence.


def run(corpus: Corpus, settings: Settings) -> tuple[Path, TextReport]:
    """Runs the cleaning stage and this one. Returns this one's folder, and what cleaning found."""
    languages = settings.languages
    cleaned = CleanedCorpus(corpus, languages, settings.cache, settings.data.clean)
    cleaned.show_notices()
    if errors := cleaned.report.messages("error"):
        raise UserError(errors[0])
    # Two kinds of apostrophe would split the counts by which spellings are compared.
    one_apostrophe = settings.lexicon.method == "spelling"
    folder = STAGE.run(
        settings.cache,
        [languages, cleaned.identity(), *["one apostrophe"] * one_apostrophe],
        lambda folder: write(folder, cleaned, languages, one_apostrophe),
    )
    return folder, cleaned.report


def write(
    folder: Path, corpus: Corpus, languages: Sequence[str], one_apostrophe: bool = False
) -> Notices:
    """Writes `train.L`, `dev.L` and `test.L` into `folder`, for each language L.

    If the corpus has no dev set, some training lines are moved to `held_out.L` instead. The corpus
    must have been through the cleaning stage, which keeps dev and test lines out of its text.
    With `one_apostrophe`, the training text has only the plain apostrophe.
    """
    parallel = {split: corpus.parallel(split) for split in SPLITS}
    for language in languages:
        for split in filter(parallel.get, SPLITS):
            write_lines(folder / f"{split}.{language}", parallel[split][language])
        held_out: list[str] = []
        if not parallel["dev"]:
            end = _HELD_OUT_LINES * _HELD_OUT_STRIDE
            held_out = list(itertools.islice(_lines(corpus, language), 0, end, _HELD_OUT_STRIDE))
            shortened = (line[:_LONG_LINE_CHARACTERS] for line in held_out)
            write_lines(folder / f"held_out.{language}", shortened)
        excluded, train_file = set(held_out), folder / f"train.{language}"
        lines = progress(_lines(corpus, language), language)
        kept = (line for line in lines if line not in excluded)
        write_lines(train_file, map(with_plain_apostrophes, kept) if one_apostrophe else kept)
        if not train_file.stat().st_size:
            raise UserError(
                f"no {language} text is left after some lines are held out for validation: "
                "give more text"
            )
    return Notices()


def _lines(corpus: Corpus, language: str) -> Iterator[str]:
    """Yields the language's non-blank lines, with long lines split into their sentences."""
    for line in filter(None, corpus.monolingual(language)):
        if len(line) > _LONG_LINE_CHARACTERS:
            yield from filter(None, map(str.strip, _BETWEEN_SENTENCES.split(line)))
        else:
            yield line

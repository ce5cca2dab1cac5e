"""Stage 1: a corpus as normalised lines."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from data_prep.corpora.base import SPLITS, Corpus
from data_prep.errors import UserError
from data_prep.text.lines import write_lines

_HELD_OUT, _HELD_OUT_STRIDE = 200, 20


def write_corpus(folder: Path, corpus: Corpus, languages: Sequence[str]) -> None:
    """Writes `train.L`, `dev.L` and `test.L`; without a dev set, some `held_out.L` instead."""
    sets = {split: corpus.parallel(split) for split in SPLITS}
    for language in languages:
        own = {split: lines[language] for split, lines in sets.items() if lines}
        if "dev" not in own:
            text = filter(None, corpus.monolingual(language))
            stop = _HELD_OUT * _HELD_OUT_STRIDE
            own["held_out"] = list(itertools.islice(text, 0, stop, _HELD_OUT_STRIDE))
        for split, lines in own.items():
            write_lines(folder / f"{split}.{language}", lines)
        barred = {"", *itertools.chain(*own.values())}
        train = folder / f"train.{language}"
        write_lines(train, (line for line in corpus.monolingual(language) if line not in barred))
        if not train.stat().st_size:
            raise UserError(
                f"no {language} text is left once the held-out lines are set aside: give more text"
            )

"""Stage 1: a corpus as normalised lines."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex

from data_prep.corpora.base import SPLITS, Corpus
from data_prep.errors import UserError
from data_prep.text.lines import write_lines

_HELD_OUT, _HELD_OUT_STRIDE = 200, 20
_BETWEEN_SENTENCES = regex.compile(r"(?<=[.;:?!…]) |(?<=[。？！])")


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
        train = folder / f"train.{language}"
        write_lines(train, _without(corpus.monolingual(language), itertools.chain(*own.values())))
        if not train.stat().st_size:
            raise UserError(
                f"no {language} text is left once the held-out lines are set aside: give more text"
            )


def _without(lines: Iterable[str], barred: Iterable[str]) -> Iterator[str]:
    """Leaves out blank lines, and those that hold a barred line, alone or within a paragraph."""
    by_opening: dict[str, list[str]] = {}
    for line in filter(None, barred):
        by_opening.setdefault(_BETWEEN_SENTENCES.split(line)[0], []).append(line)
    for line in filter(None, lines):
        sentences = _BETWEEN_SENTENCES.split(line)
        if not any(each in line for opening in sentences for each in by_opening.get(opening, ())):
            yield line

"""Stage 1: a corpus as normalised lines."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex

from data_prep.corpora.base import SPLITS, Corpus
from data_prep.errors import UserError
from data_prep.stages.cache import Notices
from data_prep.text.lines import write_lines
from data_prep.text.segments import SENTENCE_END

_HELD_OUT, _HELD_OUT_STRIDE = 200, 20
_BETWEEN_SENTENCES = regex.compile(rf"(?<={SENTENCE_END}) |(?<=[。？！])")
_DOCUMENT = 1000  # characters; a longer line becomes a line for each sentence
_COMMONPLACE = 16  # bytes; a shorter line, such as "Yes.", is in many paragraphs by chance


def write_corpus(folder: Path, corpus: Corpus, languages: Sequence[str]) -> Notices:
    """Writes `train.L`, `dev.L` and `test.L`; without a dev set, some `held_out.L` instead."""
    sets, notices = {split: corpus.parallel(split) for split in SPLITS}, Notices()
    for language in languages:
        own = {split: lines[language] for split, lines in sets.items() if lines}
        text, held_out = _TrainingText(corpus, language, itertools.chain(*own.values())), set()
        if "dev" not in own:
            lines = list(itertools.islice(text, 0, _HELD_OUT * _HELD_OUT_STRIDE, _HELD_OUT_STRIDE))
            own["held_out"], held_out = [line[:_DOCUMENT] for line in lines], set(lines)
        for split, lines in own.items():
            write_lines(folder / f"{split}.{language}", lines)
        train = folder / f"train.{language}"
        write_lines(train, (line for line in text if line not in held_out))
        if not train.stat().st_size:
            raise UserError(
                f"no {language} text is left once the held-out lines are set aside: give more text"
            )
        if text.dropped:
            notices.choices.append(
                f"{language}: {text.dropped:,} lines dropped as dev or test text"
            )
    return notices


class _TrainingText:
    """Leaves out blank lines, and those that hold a barred line, alone or within a paragraph."""

    def __init__(self, corpus: Corpus, language: str, barred: Iterable[str]) -> None:
        self._corpus, self._language, self._barred = corpus, language, set(barred)
        self._by_opening: dict[str, list[str]] = {}
        for line in self._barred:
            if len(line.encode()) >= _COMMONPLACE:
                self._by_opening.setdefault(_BETWEEN_SENTENCES.split(line)[0], []).append(line)
        self.dropped = 0  # in the latest pass

    def __iter__(self) -> Iterator[str]:
        self.dropped = 0
        for line in filter(None, self._corpus.monolingual(self._language)):
            sentences = _BETWEEN_SENTENCES.split(line)
            likely = (each for opening in sentences for each in self._by_opening.get(opening, ()))
            if line in self._barred or any(each in line for each in likely):
                self.dropped += 1
            elif len(line) > _DOCUMENT:
                yield from filter(None, map(str.strip, sentences))
            else:
                yield line

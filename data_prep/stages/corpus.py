"""The corpus stage: the text as normalised lines, with dev and test lines kept out of training."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex

from data_prep.cleaning.leaks import is_commonplace
from data_prep.common.errors import UserError
from data_prep.common.lines import write_lines
from data_prep.common.messages import Notices, progress
from data_prep.corpora.base import SPLITS, Corpus
from data_prep.stages.cache import Stage
from data_prep.tokenization.segments import SENTENCE_END

STAGE = Stage("corpus", "reading the corpus")
_HELD_OUT_LINES, _HELD_OUT_STRIDE = 200, 20
_BETWEEN_SENTENCES = regex.compile(rf"{SENTENCE_END}\K |[。？！]\K")
_DOCUMENT = 1000  # characters; a longer line becomes a line for each sentence


def write(folder: Path, corpus: Corpus, languages: Sequence[str]) -> Notices:
    """Writes `train.L`, `dev.L` and `test.L`; without a dev set, some `held_out.L` instead."""
    parallel = {split: corpus.parallel(split) for split in SPLITS}
    notices = Notices()
    for language in languages:
        splits = {split: lines[language] for split, lines in parallel.items() if lines}
        text = _TrainingText(corpus, language, excluded=itertools.chain(*splits.values()))
        held_out: list[str] = []
        if "dev" not in splits:
            last = _HELD_OUT_LINES * _HELD_OUT_STRIDE
            held_out = list(itertools.islice(text, 0, last, _HELD_OUT_STRIDE))
            splits["held_out"] = [line[:_DOCUMENT] for line in held_out]
        for split, lines in splits.items():
            write_lines(folder / f"{split}.{language}", lines)
        train = folder / f"train.{language}"
        write_lines(
            train, itertools.filterfalse(set(held_out).__contains__, progress(text, language))
        )
        if not train.stat().st_size:
            raise UserError(
                f"no {language} text is left once the held-out lines are set aside: give more text"
            )
        if text.dropped:
            notices.info.append(f"{language}: {text.dropped:,} lines dropped as dev or test text")
    return notices


class HeldOutSentences:
    """The rule of release 0.1, whose runs resume on it. The cleaning stage's is wider."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = set(lines)
        self._by_first_sentence: dict[str, list[str]] = {}
        for line in itertools.filterfalse(is_commonplace, self._lines):
            first_sentence = _BETWEEN_SENTENCES.split(line)[0]
            self._by_first_sentence.setdefault(first_sentence, []).append(line)

    def are_in(self, line: str) -> bool:
        """Whether it is one of those lines, or has one among its sentences."""
        return line in self._lines or any(
            held_out in line
            for sentence in (_BETWEEN_SENTENCES.split(line) if self._by_first_sentence else ())
            for held_out in self._by_first_sentence.get(sentence, ())
        )


class _TrainingText:
    """Leaves out blank lines, and those that hold an excluded line, alone or in a paragraph."""

    def __init__(self, corpus: Corpus, language: str, excluded: Iterable[str]) -> None:
        self._corpus, self._language = corpus, language
        self._excluded = HeldOutSentences(excluded)
        self.dropped = 0  # in the latest pass

    def __iter__(self) -> Iterator[str]:
        self.dropped = 0
        for line in filter(None, self._corpus.monolingual(self._language)):
            if self._excluded.are_in(line):
                self.dropped += 1
            elif len(line) > _DOCUMENT:
                yield from filter(None, map(str.strip, _BETWEEN_SENTENCES.split(line)))
            else:
                yield line

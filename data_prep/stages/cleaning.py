"""The cleaning stage: drops lines that would mislead training or its scores, and says what it saw.

Every corpus loses the lines that hold a dev or test line. A user's own text also loses duplicates,
lines in the other language, and lines that both texts have. The text streams through the disk.
"""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from data_prep.cleaning.duplicates import Mask, Repeats
from data_prep.cleaning.findings import Finding, Kind, Level, Size, TextReport
from data_prep.cleaning.language_id import LanguageIdentifier, find_swapped_labels, find_swapped_set
from data_prep.cleaning.leaks import Leaks
from data_prep.common.files import read_json, sha256, write_json
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.messages import Notices, progress
from data_prep.corpora.base import SPLITS, Corpus
from data_prep.corpora.user_files import UserFiles
from data_prep.stages.cache import Stage, show_notices
from data_prep.stages.corpus import HeldOutSentences

STAGE = Stage("cleaning", "checking and cleaning the text")
_REPORT = "report.json"
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 8000, 2_000_000  # of each text, to tell the languages apart
_MIN_UNSHARED = 0.2  # share of a text's lines, for the sample to do without the shared ones
_EXAMPLE = 200  # characters
_REASONS: dict[Kind, str] = {
    "leaked": "as dev or test text",
    "duplicate": "as duplicates",
    "other_language": "as text in the other language",
    "shared": "as text that both languages have",
}


class CleanedCorpus(Corpus):
    """A `Corpus`, with the `report` of its cleaning. Making one runs the stage, unless cached."""

    def __init__(self, corpus: Corpus, languages: Sequence[str], cache: Path, drops: bool) -> None:
        """Unless it `drops`, only dev and test lines go, and the rest is counted."""
        self._corpus = corpus
        own = [corpus.names(), drops] if isinstance(corpus, UserFiles) else None
        self._folder = STAGE.fill(
            cache,
            [languages, corpus.identity(), own],
            lambda folder: _write(folder, corpus, languages, drops),
        )
        content = read_json(self._folder / _REPORT)
        self.report = msgspec.convert(content, TextReport)
        self._changes = content["changes"]

    def show_notices(self) -> None:
        show_notices(self._folder)

    def identity(self) -> Any:
        """The corpus's own if it was clean, so that all that was prepared from it stays in use."""
        identity = self._corpus.identity()
        return [identity, self._changes] if self._changes else identity

    def monolingual(self, language: str) -> Iterator[str]:
        return stored_lines(self._folder / f"kept.{language}")

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._corpus.parallel(split)


class _Text:
    """One language's lines in a file, and what was found in them."""

    def __init__(self, folder: Path, language: str) -> None:
        self.language, self.path = language, folder / f"kept.{language}"
        self.read, self.kept, self.repeats = Size(), Size(), Repeats()
        self.counts, self.examples = Counter[Kind](), dict[Kind, str]()
        self.is_changed = False  # beyond what the corpus stage would drop

    def note(self, kind: Kind, line: str) -> None:
        self.counts[kind] += 1
        self.examples.setdefault(kind, line[:_EXAMPLE])

    def findings(self, drops: bool) -> Iterator[Finding]:
        for kind in filter(self.counts.get, _REASONS):
            count = self.counts[kind]
            level: Level = "note"
            amount = f"{self.language}: {count:,} of {self.read.lines:,} lines"
            message = f"{amount} dropped {_REASONS[kind]}"
            if not drops and kind != "leaked":
                message = f"{amount} would be dropped {_REASONS[kind]}, but data.clean=false"
                level = "note" if kind == "duplicate" else "warning"
            yield Finding(kind, level, message, self.language, count, self.examples[kind])


def _write(folder: Path, corpus: Corpus, languages: Sequence[str], drops: bool) -> Notices:
    sets = {split: lines for split in SPLITS if (lines := corpus.parallel(split))}
    texts = [_Text(folder, language) for language in languages]
    leaks = Leaks(line for lines in sets.values() for side in lines.values() for line in side)
    for text in texts:
        sentences = HeldOutSentences(
            line for lines in sets.values() for line in lines[text.language]
        )
        write_lines(text.path, _without_leaks(text, corpus, leaks, sentences))

    findings = list(corpus.findings())
    if isinstance(corpus, UserFiles):
        guide = _sift(texts, drops)
        findings += _compare(guide, languages, sets, drops)
    for text in texts:
        findings += text.findings(drops)
        if not text.kept.lines:
            findings.append(_nothing_left(text))
    report = TextReport(
        {text.language: text.read for text in texts},
        {text.language: text.kept for text in texts},
        findings,
    )
    changes = {text.language: sha256(text.path) for text in texts if text.is_changed}
    write_json(folder / _REPORT, dataclasses.asdict(report) | {"changes": changes})
    return Notices(report.messages("note"), report.messages("warning"))


def _without_leaks(
    text: _Text, corpus: Corpus, leaks: Leaks, sentences: HeldOutSentences
) -> Iterator[str]:
    for line in progress(filter(None, corpus.monolingual(text.language)), text.language):
        text.read.add(line)
        if leaks.are_in(line):
            text.note("leaked", line)
            text.is_changed = text.is_changed or not sentences.are_in(line)
        else:
            text.kept.add(line)
            text.repeats.add(line)
            yield line


def _sift(texts: Sequence[_Text], drops: bool) -> LanguageIdentifier:
    """Rewrites both texts without their faulty lines, and gives what told their languages."""
    duplicates = [text.repeats.duplicates() for text in texts]
    shared = [a.repeats.shared_with(b.repeats) for a, b in itertools.permutations(texts)]
    guide = LanguageIdentifier(list(map(_sample, texts, duplicates, shared)))
    smaller = int(texts[1].kept.words < texts[0].kept.words)

    def fault(line: str, language: int, is_duplicate: bool, is_shared: bool) -> Kind | None:
        if is_duplicate:
            return "duplicate"
        if guide.are_distinct and guide.is_foreign(line, language):
            return "other_language"
        if not is_shared:
            return None
        # Between close languages the line is right in both, so it need leave only one.
        owner = guide.likelier(line) if guide.are_distinct else smaller
        return None if owner == language else "shared"

    def sifted(text: _Text, language: int, source: Path) -> Iterator[str]:
        lines = zip(stored_lines(source), duplicates[language], shared[language], strict=True)
        for line, is_duplicate, is_shared in progress(lines, text.language):
            if kind := fault(line, language, is_duplicate, is_shared):
                text.note(kind, line)
            if kind and drops:
                text.is_changed = True
            else:
                text.kept.add(line)
                yield line

    for language, text in enumerate(texts):
        source, text.kept = text.path.rename(text.path.with_name("unsifted")), Size()
        write_lines(text.path, sifted(text, language, source))
        source.unlink()
    return guide


def _sample(text: _Text, duplicates: Mask, shared: Mask) -> list[str]:
    """Lines from all over the text. Shared ones would make the languages look alike."""
    candidates = np.flatnonzero(~duplicates)
    if (~shared[candidates]).sum() >= _MIN_UNSHARED * len(candidates):
        candidates = candidates[~shared[candidates]]
    count = min(len(candidates), _SAMPLED_LINES)
    is_chosen = np.zeros(len(duplicates), bool)
    is_chosen[np.random.default_rng(0).choice(candidates, count, replace=False)] = True
    lines = itertools.compress(stored_lines(text.path), is_chosen)
    return [line[: _SAMPLED_CHARACTERS // count] for line in lines]


def _compare(
    guide: LanguageIdentifier,
    languages: Sequence[str],
    sets: dict[str, dict[str, list[str]]],
    drops: bool,
) -> Iterator[Finding]:
    if not guide.are_distinct:
        message = (
            "the texts are too alike or too short to tell a line's language, so none is judged"
        )
        yield Finding("alike", "note", message)
    yield from find_swapped_labels(languages, guide)
    for split, lines in sets.items():
        yield from find_swapped_set(split, lines, guide, may_refuse=drops)


def _nothing_left(text: _Text) -> Finding:
    kind: Kind = text.counts.most_common(1)[0][0] if text.counts else "leaked"
    message = f"no {text.language} text is left once lines are dropped {_REASONS[kind]}: give more"
    return Finding(kind, "error", message, text.language, text.read.lines)

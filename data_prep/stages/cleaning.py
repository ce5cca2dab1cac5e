"""The cleaning stage: drops lines that would mislead training or its scores, and reports them.

Every corpus loses the lines that contain a dev or test line. A user's own text also loses
duplicates, lines in the other language, and lines that both texts have. The text is streamed
through files, so it need not fit in memory.
"""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from data_prep.cleaning.duplicates import LineHashes, LineMask
from data_prep.cleaning.findings import Finding, Kind, Level, Size, TextReport
from data_prep.cleaning.language_id import LanguageIdentifier
from data_prep.cleaning.leaks import Leaks
from data_prep.cleaning.swapped_labels import find_swapped_labels, find_swapped_set
from data_prep.common.files import read_json, sha256, write_json
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.messages import Notices, progress
from data_prep.common.processes import in_two_processes
from data_prep.corpora.base import SPLITS, Corpus
from data_prep.corpora.user_files import UserFiles
from data_prep.stages.cache import Stage, show_notices

STAGE = Stage("cleaning", "checking and cleaning the text", version=3)
_REPORT = "report.json"
# How much of each text is used to tell the languages apart. More would take more time and memory.
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 8000, 2_000_000
# Lines that both texts have are left out of that sample, if at least this share of lines remains.
_MIN_UNSHARED = 0.2
_EXAMPLE_CHARACTERS = 200
_DOCUMENT_CHARACTERS = 10_000  # A longer line with a leak loses only the passage around the leak.
_REASONS: dict[Kind, str] = {
    "leaked": "as dev or test text",
    "duplicate": "as duplicates",
    "other_language": "as text in the other language",
    "shared": "as text that both languages have",
}

_ParallelSets = dict[str, dict[str, list[str]]]  # The lines of "dev" and "test", by language.


class CleanedCorpus(Corpus):
    """A corpus after cleaning. Creating one runs the stage, unless its result is cached.

    Attributes:
        report: The size of each text before and after cleaning, and all that was found.
    """

    def __init__(self, corpus: Corpus, languages: Sequence[str], cache: Path, drops: bool) -> None:
        """Cleans both `languages` of `corpus`, and stores the result in the `cache` folder.

        If `drops` is false, only dev and test lines are dropped, and other faults are counted.
        """
        self._corpus = corpus
        user_inputs = [corpus.file_names(), drops] if isinstance(corpus, UserFiles) else None
        self._folder = STAGE.fill(
            cache,
            [languages, corpus.identity(), user_inputs],
            lambda folder: _write(folder, corpus, languages, drops),
        )
        content = read_json(self._folder / _REPORT)
        self.report = msgspec.convert(content, TextReport)
        self._changed_digests: dict[str, str] = content["changes"]

    def show_notices(self) -> None:
        """Logs the report's notes and warnings. Raising its errors is left to the caller."""
        show_notices(self._folder)

    def identity(self) -> object:
        """Returns the cache key. If cleaning dropped nothing, this is the raw corpus's key."""
        identity = self._corpus.identity()
        return [identity, self._changed_digests] if self._changed_digests else identity

    def monolingual(self, language: str) -> Iterator[str]:
        return stored_lines(self._folder / f"kept.{language}")

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._corpus.parallel(split)


class _Text:
    """One language's text during cleaning: the file of its lines, and the faults found so far."""

    def __init__(self, folder: Path, language: str) -> None:
        self.language, self.path = language, folder / f"kept.{language}"
        self.read, self.kept, self.hashes = Size(), Size(), LineHashes()
        self.faults, self.examples = Counter[Kind](), dict[Kind, str]()

    @property
    def has_lost_lines(self) -> bool:
        return self.kept.lines < self.read.lines

    def count_fault(self, kind: Kind, line: str) -> None:
        """Counts a faulty line, and keeps the first of each kind as an example."""
        self.faults[kind] += 1
        self.examples.setdefault(kind, line[:_EXAMPLE_CHARACTERS])

    def findings(self, drops: bool) -> Iterator[Finding]:
        """Yields a finding for each kind of fault, and an error if no text is left."""
        for kind in filter(self.faults.get, _REASONS):
            count = self.faults[kind]
            level: Level = "note"
            amount = f"{self.language}: {count:,} of {self.read.lines:,} lines"
            message = f"{amount} dropped {_REASONS[kind]}"
            if not drops and kind != "leaked":
                message = f"{amount} would be dropped {_REASONS[kind]}, but data.clean=false"
                level = "note" if kind == "duplicate" else "warning"
            yield Finding(kind, level, message, self.language, count, self.examples[kind])
        if not self.kept.lines:
            kind = self.faults.most_common(1)[0][0] if self.faults else "leaked"
            message = (
                f"no {self.language} text is left once lines are dropped {_REASONS[kind]}: "
                "give more text"
            )
            yield Finding(kind, "error", message, self.language, self.read.lines)


def _write(folder: Path, corpus: Corpus, languages: Sequence[str], drops: bool) -> Notices:
    """Writes the lines that are kept to `kept.L` for each language L, and the report."""
    sets = {split: lines for split in SPLITS if (lines := corpus.parallel(split))}
    leaks = Leaks(line for lines in sets.values() for side in lines.values() for line in side)

    def read(index: int) -> _Text:
        text = _Text(folder, languages[index])
        write_lines(text.path, _without_leaks(corpus.monolingual(text.language), text, leaks))
        return text

    texts = in_two_processes(read, map(corpus.approximate_bytes, languages))
    findings = list(corpus.findings())
    if isinstance(corpus, UserFiles):
        identifier = _drop_faulty_lines(texts, drops)
        findings += _check_labels(identifier, languages, sets, drops)
    for text in texts:
        findings += text.findings(drops)
    report = TextReport(
        read={text.language: text.read for text in texts},
        kept={text.language: text.kept for text in texts},
        findings=findings,
    )
    changes = {text.language: sha256(text.path) for text in texts if text.has_lost_lines}
    write_json(folder / _REPORT, dataclasses.asdict(report) | {"changes": changes})
    return Notices(report.messages("note"), report.messages("warning"))


def _without_leaks(lines: Iterable[str], text: _Text, leaks: Leaks) -> Iterator[str]:
    """Yields the non-blank lines that contain no dev or test line, and counts all in `text`."""
    for line in progress(filter(None, lines), text.language):
        is_leaked = leaks.are_in(line)
        is_leaked_document = is_leaked and len(line) > _DOCUMENT_CHARACTERS
        passages = leaks.check_passages(line) if is_leaked_document else [(line, is_leaked)]
        for passage, has_leak in passages:
            text.read.add(passage)
            if has_leak:
                text.count_fault("leaked", passage)
            else:
                text.kept.add(passage)
                text.hashes.add(passage)
                yield passage


def _drop_faulty_lines(texts: Sequence[_Text], drops: bool) -> LanguageIdentifier:
    """Rewrites both texts without duplicates, shared lines and lines in the other language.

    If `drops` is false, those lines are only counted. Returns the language identifier that was
    learned from the two texts.
    """
    duplicates = [text.hashes.duplicates() for text in texts]
    shared = [text.hashes.shared_with(other.hashes) for text, other in (texts, texts[::-1])]
    identifier = LanguageIdentifier(list(map(_sample, texts, duplicates, shared)))
    smaller_text = int(texts[1].kept.words < texts[0].kept.words)

    def fault_of(line: str, language: int, is_duplicate: bool, is_shared: bool) -> Kind | None:
        if is_duplicate:
            return "duplicate"
        if identifier.are_distinct and identifier.is_foreign(line, language):
            return "other_language"
        if not is_shared:
            return None
        # Between close languages a shared line is right in both, so the smaller text keeps it.
        keeper = identifier.likelier_language(line) if identifier.are_distinct else smaller_text
        return None if keeper == language else "shared"

    def kept_lines(text: _Text, language: int, source: Path) -> Iterator[str]:
        lines = zip(stored_lines(source), duplicates[language], shared[language], strict=True)
        for line, is_duplicate, is_shared in progress(lines, text.language):
            if fault := fault_of(line, language, is_duplicate, is_shared):
                text.count_fault(fault, line)
            if not (fault and drops):
                text.kept.add(line)
                yield line

    for language, text in enumerate(texts):
        source = text.path.rename(text.path.with_name("unfiltered"))
        text.kept = Size()
        write_lines(text.path, kept_lines(text, language, source))
        source.unlink()
    return identifier


def _sample(text: _Text, duplicates: LineMask, shared: LineMask) -> list[str]:
    """Returns random lines of `text`. Shared ones are avoided: they make languages look alike."""
    candidates = np.flatnonzero(~duplicates)
    unshared = candidates[~shared[candidates]]
    if len(unshared) >= _MIN_UNSHARED * len(candidates):
        candidates = unshared
    count = min(len(candidates), _SAMPLED_LINES)
    is_chosen = np.zeros(len(duplicates), bool)
    is_chosen[np.random.default_rng(0).choice(candidates, count, replace=False)] = True
    lines = itertools.compress(stored_lines(text.path), is_chosen)
    return [line[: _SAMPLED_CHARACTERS // count] for line in lines]


def _check_labels(
    identifier: LanguageIdentifier, languages: Sequence[str], sets: _ParallelSets, drops: bool
) -> Iterator[Finding]:
    """Yields findings about texts, dev sets or test sets that seem to have the wrong label."""
    if not identifier.are_distinct:
        message = (
            "the two texts are too similar or too short to tell their languages apart, so no "
            "line is dropped for being in the other language"
        )
        yield Finding("alike", "note", message)
    yield from find_swapped_labels(languages, identifier, may_refuse=drops)
    for split, lines in sets.items():
        yield from find_swapped_set(split, lines, identifier, may_refuse=drops)

"""A corpus made of a user's own files, given by --mono, --dev and --test."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.cleaning.findings import Finding, printable_name
from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.lines import Encoding, aligned, raw_lines, require_file
from data_prep.common.normalization import normalise_corpus_line
from data_prep.common.options import DataOptions, LanguageFile
from data_prep.corpora.base import Corpus
from data_prep.corpora.format_checks import find_wrong_formats, refuse_faulty_parallel_text
from data_prep.corpora.formats import LINES, PLAIN, Format, format_by_name, parse_formats, read_text
from data_prep.corpora.listing import list_files
from data_prep.corpora.sentence_pairs import read_sentence_pairs

_COMPARED_LINES = 1000  # Two texts count as the same if about this many first lines agree.


def _paths_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str], needs_all: bool = True
) -> dict[str, list[str]]:
    """Returns the paths of `files` by language. With `needs_all`, each language must have one."""
    paths: dict[str, list[str]] = {language: [] for language in languages}
    for file in files:
        if file.language not in paths or not file.path:
            forms = " or ".join(f"{language}=FILE" for language in languages)
            raise UserError(f"--{flag} {file} does not name a language and a file: write {forms}")
        paths[file.language].append(file.path)
    for language in languages:
        if needs_all and not paths[language]:
            raise UserError(f"--{flag} {language}=FILE is missing: give both languages")
    return paths


def file_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str]
) -> dict[str, Path]:
    """Returns the path of each language's file, after checking that it has exactly one.

    Args:
        flag: The name of the flag that gave the files, without its dashes, for messages.
        files: The flag's values.
        languages: The pair's labels, in the order that the result has.
    """
    given = _paths_by_language(flag, files, languages)
    if len(files) > len(languages):
        raise UserError(f"--{flag} takes one file for each language, not {len(files)} files")
    paths = {language: Path(path).expanduser() for language, (path,) in given.items()}
    for path in paths.values():
        require_file(path)
    return paths


def read_parallel_files(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str], encoding: Encoding
) -> dict[str, list[str]]:
    """Returns the normalised lines of two aligned files by language, or {} if there are no files.

    Args:
        flag: The name of the flag that gave the files, without its dashes, for messages.
        files: The flag's values.
        languages: The pair's labels, in the order that the result has.
        encoding: The encoding of both files.
    """
    if not files:
        return {}
    paths = list(file_by_language(flag, files, languages).values())
    lines = [list(map(normalise_corpus_line, raw_lines(path, encoding))) for path in paths]
    texts = aligned(paths, lines)
    if texts[0] == texts[1]:
        raise UserError(f"--{flag} has the same text for both languages: give each its own")
    return dict(zip(languages, texts, strict=True))


def read_parallel_text(
    languages: Sequence[str], options: DataOptions
) -> tuple[list[str], list[tuple[str, str]]]:
    """Returns the two labels of the --parallel text, and its normalised pairs in that order.

    The labels are the sorted `languages`, except that --via takes the place of one of them.
    """
    encoding = Encoding(options.encoding, options.encoding_errors)
    aligned_files = [file for file in options.parallel if file.language]
    paths = [Path(file.path).expanduser() for file in options.parallel if not file.language]
    labels = _parallel_labels(languages, options, aligned_files)
    lines = read_parallel_files("parallel", aligned_files, labels, encoding)
    formats = parse_formats(options.mono_format, [*languages, *filter(None, [options.via])])
    for language, side in lines.items():
        if formats.get(language) != LINES:
            refuse_faulty_parallel_text(side, language)
    pairs = list(zip(*lines.values(), strict=True))
    for path in paths:
        require_file(path)
        if not (found := read_sentence_pairs(path, labels, encoding)):
            raise UserError(
                f"{path} has no sentence with its translation: fill in both {' and '.join(labels)}"
            )
        pairs += [tuple(map(normalise_corpus_line, pair)) for pair in found]
    return labels, [(one, other) for one, other in pairs if one and other]


def _parallel_labels(
    languages: Sequence[str], options: DataOptions, aligned_files: Sequence[LanguageFile]
) -> list[str]:
    """Returns the labels of the parallel text, in which --via replaces the small language."""
    if not options.via:
        return list(languages)
    if options.via in languages:
        raise UserError(f"--via {options.via} is in --pair: name a third language, its relative")
    labelled = [label for label in languages if any(f.language == label for f in aligned_files)]
    without_text = [label for label in languages if all(f.language != label for f in options.mono)]
    big = labelled or without_text
    if not aligned_files and len(big) != 1:
        path, encoding = Path(options.parallel[0].path).expanduser(), Encoding(options.encoding)
        require_file(path)
        big = [label for label in languages if _has_pairs(path, [label, options.via], encoding)]
    if len(big) != 1:
        raise UserError(
            f"with --via {options.via}, --parallel must pair {options.via} with only one of "
            f"{' and '.join(languages)}, the one that is not its relative"
        )
    return [label if label in big else options.via for label in languages]


def _has_pairs(path: Path, labels: Sequence[str], encoding: Encoding) -> bool:
    try:
        return bool(read_sentence_pairs(path, labels, encoding))
    except UserError:
        return False


class _TextFile(NamedTuple):
    path: Path
    format: Format


class UserFiles(Corpus):
    """The files that `options` name. Creating this checks and hashes them.

    A language that has no --mono file takes its side of the --parallel text.
    """

    def __init__(self, languages: Sequence[str], options: DataOptions) -> None:
        self._encoding = Encoding(options.encoding, options.encoding_errors)
        mono = [file for file in options.mono if file.language != options.via]
        paths = _paths_by_language("mono", mono, languages, not (mono and options.parallel))
        formats = parse_formats(options.mono_format, [*languages, *filter(None, [options.via])])
        self._borrowed: dict[str, list[str]] = {}
        if missing := [language for language in languages if not paths[language]]:
            labels, pairs = read_parallel_text(languages, options)
            if missing[0] not in labels:
                raise UserError(f"--via needs text of {missing[0]}: give --mono {missing[0]}=FILE")
            self._borrowed[missing[0]] = [pair[labels.index(missing[0])] for pair in pairs]
        self._files: dict[str, list[_TextFile]] = {language: [] for language in languages}
        self._skipped: dict[str, list[Path]] = {language: [] for language in languages}
        first_use: dict[frozenset[int], LanguageFile] = {}  # By the fingerprint of a text.
        for language in languages:
            for given in paths[language]:
                listing = list_files(given, language)
                files = [
                    _TextFile(path, formats.get(language) or format_by_name(path))
                    for path in listing.files
                ]
                fingerprint = self._fingerprint(given, files)
                earlier = first_use.setdefault(fingerprint, LanguageFile(language, given))
                if earlier.language != language:
                    raise UserError(
                        f"--mono {earlier} and --mono {language}={given} give both languages the "
                        "same text: give each its own"
                    )
                self._files[language] += files
                self._skipped[language] += listing.skipped
        self._parallel = {
            split: read_parallel_files(split, files, languages, self._encoding)
            for split, files in (("dev", options.dev), ("test", options.test))
        }
        self._digests = [[sha256(path) for path, _ in files] for files in self._files.values()]

    def _fingerprint(self, given: str, files: Sequence[_TextFile]) -> frozenset[int]:
        """Returns a hash of each file's first lines, whatever its compression or line ends.

        Raises a `UserError` about the --mono value `given` if none of the files holds text.
        """
        hashes = set()
        lines_per_file = _COMPARED_LINES // len(files) + 1
        for path, file_format in files:
            if not path.is_file():
                require_file(path)
                raise UserError(
                    f"{path} is a pipe or device, which can be read only once: save the text to "
                    "a file first"
                )
            lines = itertools.islice(read_text(path, file_format, self._encoding), lines_per_file)
            if line_hashes := tuple(map(hash, lines)):
                hashes.add(hash(line_hashes))
        if not hashes:
            raise UserError(f"{given} holds no text")
        return frozenset(hashes)

    def identity(self) -> object:
        """Returns the files' hashes and how they are read. Moving a file does not change this."""
        identity = [self._digests, self._parallel, self._encoding.name, self._encoding.errors]
        if self._borrowed:
            identity.append(hashlib.sha256(json.dumps(self._borrowed).encode()).hexdigest())
        formats = [[file.format for file in files] for files in self._files.values()]
        is_plain = set(itertools.chain(*formats)) <= {PLAIN, LINES}
        return identity if is_plain else [*identity, formats]

    def monolingual(self, language: str) -> Iterator[str]:
        yield from self._borrowed.get(language, ())
        for path, file_format in self._files[language]:
            yield from read_text(path, file_format, self._encoding)

    def approximate_bytes(self, language: str) -> int:
        return sum(file.path.stat().st_size for file in self._files[language])

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._parallel[split]

    def file_names(self) -> object:
        """Returns the files' names and formats as JSON data, since `findings` depends on them."""
        read = [[(file.path.name, file.format) for file in files] for files in self._files.values()]
        skipped = [[path.name for path in paths] for paths in self._skipped.values()]
        return [read, skipped]

    def findings(self) -> Iterator[Finding]:
        """Yields a note about skipped files, and errors for files that are not plain text."""
        for language, files in self._files.items():
            if skipped := self._skipped[language]:
                name = printable_name(skipped[0])
                message = (
                    f"{language}: {len(files):,} files read, and {len(skipped):,} skipped because "
                    f"their names are not those of training text, such as {name}: to read one, "
                    "give its own path with --mono"
                )
                yield Finding("skipped_files", "note", message, language, len(skipped), name)
            yield from find_wrong_formats(files, language, self._encoding)

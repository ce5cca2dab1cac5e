"""A corpus made of a user's own files, given by --mono, --dev and --test."""

import itertools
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
from data_prep.corpora.format_checks import find_wrong_formats
from data_prep.corpora.formats import LINES, PLAIN, Format, format_by_name, parse_formats, read_text
from data_prep.corpora.listing import list_files

_COMPARED_LINES = 1000  # Two texts count as the same if about this many first lines agree.


def _paths_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str]
) -> dict[str, list[str]]:
    """Returns the paths of `files` by language, or raises a `UserError` if one has none."""
    paths: dict[str, list[str]] = {language: [] for language in languages}
    for file in files:
        if file.language not in paths or not file.path:
            forms = " or ".join(f"{language}=FILE" for language in languages)
            raise UserError(f"--{flag} {file} does not name a language and a file: write {forms}")
        paths[file.language].append(file.path)
    for language in languages:
        if not paths[language]:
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


class _TextFile(NamedTuple):
    path: Path
    format: Format


class UserFiles(Corpus):
    """The files that `options` name. Creating this checks and hashes them."""

    def __init__(self, languages: Sequence[str], options: DataOptions) -> None:
        self._encoding = Encoding(options.encoding, options.encoding_errors)
        paths = _paths_by_language("mono", options.mono, languages)
        formats = parse_formats(options.mono_format, languages)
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
        formats = [[file.format for file in files] for files in self._files.values()]
        is_plain = set(itertools.chain(*formats)) <= {PLAIN, LINES}
        return identity if is_plain else [*identity, formats]

    def monolingual(self, language: str) -> Iterator[str]:
        for path, file_format in self._files[language]:
            yield from read_text(path, file_format, self._encoding)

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

"""A user's own files."""

import glob
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.cleaning.findings import Finding, shown_name
from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.lines import Encoding, format_suffix, read_parallel, require_file
from data_prep.common.options import DataOptions, LanguageFile
from data_prep.corpora.base import Corpus
from data_prep.corpora.format_checks import find_looks
from data_prep.corpora.formats import (
    JSONL_SUFFIXES,
    LINES,
    PLAIN,
    Format,
    format_by_name,
    given_formats,
    read_text,
)

_TEXT_SUFFIXES = ("", ".txt", ".text", ".tsv", *JSONL_SUFFIXES)


class Listing(NamedTuple):
    files: list[Path]
    skipped: list[Path]  # of a folder, since their names are not those of text files


def list_files(given: str, language: str) -> Listing:
    """In the order of their paths, on any file system. Hidden files and folders are left out."""
    path = Path(os.path.expanduser(given))
    if path.is_dir():
        listing = _list_folder(path, language)
        if not listing.files:
            raise UserError(
                f"{path} has no .txt, .jsonl or .{language} file: name its text files with a "
                f"glob, as in --mono '{language}={path / '*.SUFFIX'}'"
            )
        return listing
    if path.exists() or glob.escape(str(path)) == str(path):
        require_file(path)
        return Listing([path], [])
    files, skipped = [], []
    root = next(filter(Path.is_dir, path.parents))  # Its name may have brackets of its own.
    for name in glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True):
        match = root / name
        listing = _list_folder(match, language) if match.is_dir() else Listing([match], [])
        files += listing.files
        skipped += listing.skipped
    if not files:
        raise UserError(f"{path} does not exist, and matches no text file: check the path")
    return Listing(sorted(set(files)), sorted(set(skipped) - set(files)))


def _list_folder(folder: Path, language: str) -> Listing:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}") from error

    suffixes = (*_TEXT_SUFFIXES, f".{language.lower()}")
    files, skipped = [], []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        skipped += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if format_suffix(path) in suffixes and path.is_file():
                files.append(path)
            else:
                skipped.append(path)
    return Listing(sorted(files), sorted(skipped))


_COMPARED_LINES = 1000


def _paths_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str]
) -> dict[str, list[str]]:
    """They must cover both languages. `flag` names them in messages."""
    paths: dict[str, list[str]] = {language: [] for language in languages}
    for file in files:
        if file.language not in paths or not file.path:
            forms = " or ".join(f"{language}=FILE" for language in languages)
            raise UserError(f"--{flag} {file}: write {forms}")
        paths[file.language].append(file.path)
    for language in languages:
        if not paths[language]:
            raise UserError(f"--{flag} {language}=FILE is missing: give both languages")
    return paths


def file_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str]
) -> dict[str, Path]:
    given = _paths_by_language(flag, files, languages)
    if len(files) > len(languages):
        raise UserError(f"--{flag} takes one file a language, not {len(files)} files")
    paths = {language: Path(path).expanduser() for language, (path,) in given.items()}
    for path in paths.values():
        require_file(path)
    return paths


def read_parallel_files(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str], encoding: Encoding
) -> dict[str, list[str]]:
    """The lines by language of a dev or test set; empty if there are no files."""
    if not files:
        return {}
    texts = read_parallel(list(file_by_language(flag, files, languages).values()), encoding)
    if texts[0] == texts[1]:
        raise UserError(f"--{flag} has the same text for both languages: give each its own")
    return dict(zip(languages, texts, strict=True))


class _TextFile(NamedTuple):
    path: Path
    form: Format


class UserFiles(Corpus):
    def __init__(self, languages: Sequence[str], options: DataOptions) -> None:
        self._encoding = Encoding(options.encoding, options.encoding_errors)
        given = _paths_by_language("mono", options.mono, languages)
        formats = given_formats(options.mono_format, languages)
        self._mono: dict[str, list[_TextFile]] = {}
        self._skipped: dict[str, list[Path]] = {}
        openings = []  # of each language's files, a listing at a time
        for language in languages:
            listings = [list_files(path, language) for path in given[language]]
            groups = [
                [_TextFile(path, formats.get(language) or format_by_name(path)) for path in files]
                for files, _ in listings
            ]
            self._mono[language] = list(itertools.chain(*groups))
            self._skipped[language] = [path for _, skipped in listings for path in skipped]
            openings.append(list(map(self._openings, given[language], groups)))
        self._parallel = {
            split: read_parallel_files(split, files, languages, self._encoding)
            for split, files in (("dev", options.dev), ("test", options.test))
        }
        for path, first in zip(given[languages[0]], openings[0], strict=True):
            if first in openings[1]:
                raise UserError(f"{path} is the text of both languages: give each its own")
        self._digests = [[sha256(path) for path, _ in files] for files in self._mono.values()]

    def _openings(self, given: str, files: Sequence[_TextFile]) -> set[int]:
        """Tell files apart by their text, whatever their compression or line ends."""
        openings = set()
        for path, form in files:
            if not path.is_file():
                require_file(path)
                raise UserError(f"{path} can be read only once: save the text to a file first")
            lines = read_text(path, form, self._encoding)
            if opening := tuple(
                map(hash, itertools.islice(lines, _COMPARED_LINES // len(files) + 1))
            ):
                openings.add(hash(opening))
        if not openings:
            raise UserError(f"{given} holds no text")
        return openings

    def identity(self) -> Any:
        identity = [self._digests, self._parallel, self._encoding.name, self._encoding.errors]
        formats = [[form for _, form in files] for files in self._mono.values()]
        is_plain = set(itertools.chain(*formats)) <= {PLAIN, LINES}
        return identity if is_plain else [*identity, formats]

    def monolingual(self, language: str) -> Iterator[str]:
        for path, form in self._mono[language]:
            yield from read_text(path, form, self._encoding)

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._parallel[split]

    def names(self) -> Any:
        """JSON data with all that `findings` depends on beside the text."""
        read = [[(path.name, form) for path, form in files] for files in self._mono.values()]
        return [read, [[path.name for path in paths] for paths in self._skipped.values()]]

    def findings(self) -> Iterator[Finding]:
        """About files that may not be read as the user means."""
        for language, files in self._mono.items():
            if skipped := self._skipped[language]:
                name = shown_name(skipped[0])
                message = (
                    f"{language}: {len(files):,} files read, and {len(skipped):,} skipped whose "
                    f"names are not those of text files, such as {name}: a glob takes any name"
                )
                yield Finding("skipped_files", "note", message, language, len(skipped), name)
            plain = [path for path, form in files if form == PLAIN]
            yield from find_looks(plain, language, self._encoding)

"""A user's own files."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.corpora.findings import Finding, shown_name
from data_prep.corpora.formats import LINES, PLAIN, Format, format_by_name, given_formats, read_text
from data_prep.corpora.listing import list_files
from data_prep.corpora.looks import find_looks
from data_prep.errors import UserError
from data_prep.files import sha256
from data_prep.options import DataOptions, LanguageFile
from data_prep.text.lines import Encoding, read_parallel, require_file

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


class UserFiles:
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

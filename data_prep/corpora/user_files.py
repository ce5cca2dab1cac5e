"""A user's own files."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.files import sha256
from data_prep.options import LanguageFile
from data_prep.text.lines import Encoding, read_lines, read_parallel, require_file

_COMPARED_LINES = 1000


def files_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str]
) -> dict[str, list[Path]]:
    """The files, which must exist and cover both languages. `flag` names them in messages."""
    paths: dict[str, list[Path]] = {language: [] for language in languages}
    for file in files:
        if file.language not in paths or not file.path:
            forms = " or ".join(f"{language}=FILE" for language in languages)
            raise UserError(f"--{flag} {file}: write {forms}")
        path = Path(file.path).expanduser()
        require_file(path)
        paths[file.language].append(path)
    for language in languages:
        if not paths[language]:
            raise UserError(f"--{flag} {language}=FILE is missing: give both languages")
    return paths


def file_by_language(
    flag: str, files: Sequence[LanguageFile], languages: Sequence[str]
) -> dict[str, Path]:
    paths = files_by_language(flag, files, languages)
    if len(files) > len(languages):
        raise UserError(f"--{flag} takes one file a language, not {len(files)} files")
    return {language: path for language, (path,) in paths.items()}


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


class UserFiles:
    def __init__(
        self,
        languages: Sequence[str],
        mono: Sequence[LanguageFile],
        parallel: Mapping[str, Sequence[LanguageFile]],
        encoding: Encoding,
    ) -> None:
        """`parallel` has the files of "dev" and of "test"."""
        self._mono = files_by_language("mono", mono, languages)
        self._encoding = encoding
        self._parallel = {
            split: read_parallel_files(split, files, languages, encoding)
            for split, files in parallel.items()
        }
        for path in itertools.chain(*self._mono.values()):
            if not path.is_file():
                raise UserError(f"{path} can be read only once: save the text to a file first")
            if not any(read_lines(path, encoding)):
                raise UserError(f"{path} holds no text")
        first_paths, second_paths = self._mono.values()
        second_openings = [self._opening(path) for path in second_paths]
        for path in first_paths:
            if self._opening(path) in second_openings:
                raise UserError(f"{path} is the text of both languages: give each its own")
        self._digests = [[sha256(path) for path in paths] for paths in self._mono.values()]

    def _opening(self, path: Path) -> list[str]:
        """Tells files apart by their text, whatever their compression or line ends."""
        lines = filter(None, read_lines(path, self._encoding))
        return list(itertools.islice(lines, _COMPARED_LINES))

    def identity(self) -> Any:
        return [self._digests, self._parallel, self._encoding.name, self._encoding.errors]

    def monolingual(self, language: str) -> Iterator[str]:
        for path in self._mono[language]:
            yield from read_lines(path, self._encoding)

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._parallel[split]

"""A user's own files."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.files import sha256
from data_prep.text.lines import Encoding, read_lines, read_parallel, require_file


def files_by_language(
    flag: str, values: Sequence[str], languages: Sequence[str]
) -> dict[str, list[Path]]:
    """Parses the `LANGUAGE=FILE` values of a flag, which must cover both languages."""
    files: dict[str, list[Path]] = {language: [] for language in languages}
    for value in values:
        language, _, name = value.partition("=")
        if language not in files or not name:
            forms = " or ".join(f"{language}=FILE" for language in languages)
            raise UserError(f"--{flag} {value}: write {forms}")
        files[language].append(Path(name).expanduser())
        require_file(files[language][-1])
    for language, paths in files.items():
        if not paths:
            raise UserError(f"--{flag} {language}=FILE is missing: give both languages")
    return files


def file_by_language(flag: str, values: Sequence[str], languages: Sequence[str]) -> dict[str, Path]:
    files = files_by_language(flag, values, languages)
    if len(values) > len(languages):
        raise UserError(f"--{flag} takes one file a language, not {len(values)} files")
    return {language: path for language, (path,) in files.items()}


def read_parallel_flag(
    flag: str, values: Sequence[str], languages: Sequence[str], encoding: Encoding
) -> dict[str, list[str]]:
    """The lines by language of `--dev` or `--test`; empty if the flag was not given."""
    if not values:
        return {}
    texts = read_parallel(list(file_by_language(flag, values, languages).values()), encoding)
    if texts[0] == texts[1]:
        raise UserError(f"--{flag} has the same text for both languages: give each its own")
    return dict(zip(languages, texts, strict=True))


class OwnFiles:
    def __init__(
        self,
        languages: Sequence[str],
        mono: Sequence[str],
        sets: dict[str, Sequence[str]],
        encoding: Encoding,
    ) -> None:
        self._mono = files_by_language("mono", mono, languages)
        self._encoding = encoding
        self._sets = {
            split: read_parallel_flag(split, values, languages, encoding)
            for split, values in sets.items()
        }
        for path in itertools.chain(*self._mono.values()):
            if not path.is_file():
                raise UserError(f"{path} can be read only once: save the text to a file first")
            if not any(read_lines(path, encoding)):
                raise UserError(f"{path} holds no text")
        first, second = ([self._opening(path) for path in paths] for paths in self._mono.values())
        for path, opening in zip(self._mono[languages[0]], first, strict=True):
            if opening in second:
                raise UserError(f"{path} is the text of both languages: give each its own")
        self._digests = [[sha256(path) for path in paths] for paths in self._mono.values()]

    def _opening(self, path: Path) -> list[str]:
        """Tells files apart by their text, whatever their compression or line ends."""
        return list(itertools.islice(filter(None, read_lines(path, self._encoding)), 1000))

    def identity(self) -> Any:
        return [self._digests, self._sets, self._encoding.name, self._encoding.errors]

    def monolingual(self, language: str) -> Iterator[str]:
        for path in self._mono[language]:
            yield from read_lines(path, self._encoding)

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._sets[split]

"""Finds the text files that a path, a folder or a glob of --mono stands for."""

import glob
import os
import re
from pathlib import Path
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.lines import format_suffix, require_file
from data_prep.corpora.formats import JSONL_SUFFIXES

_TEXT_SUFFIXES = ("", ".txt", ".text", ".tsv", *JSONL_SUFFIXES)
# The names of the files that describe a data set, and come in one folder with its text.
_DESCRIBES_DATA = re.compile(
    r"""
    (read_?me | licen[cs]e | copying) ([-_.].*)?
    | (authors | change(s|log) | citation | contributors | copyright | credits | manifest | notice
       | (md5|sha\d+|check)sums?) (\.\w+)?
    | (config | croissant | datapackage | dataset[-_]\w+ | info | meta(data)? | state | stats)\.json
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Listing(NamedTuple):
    """The `files` to read, and those that are `skipped` as their names are not those of text."""

    files: list[Path]
    skipped: list[Path]


def list_files(given: str, language: str) -> Listing:
    """Returns the files that a value of --mono stands for, sorted by path.

    Args:
        given: A file, which is read whatever its name; a folder, of which the files with the
            suffix of a text format are read; or a glob, which may match any suffix. Folders and
            globs leave out hidden files, and skip those such as README or LICENSE.
        language: The text's label. In a folder, it counts as a suffix of text files too.
    """
    path = Path(os.path.expanduser(given))
    if path.is_dir():
        listing = _list_folder(path, language)
        if not listing.files:
            raise UserError(
                f"{path} has no text in a .txt, .jsonl or .{language} file: name its text files "
                f"with a glob, as in --mono '{language}={path / '*.SUFFIX'}'"
            )
        return listing
    is_glob = not path.exists() and glob.escape(str(path)) != str(path)
    if is_glob:
        return _list_glob(path, language)
    require_file(path)
    return Listing([path], [])


def _list_glob(pattern: Path, language: str) -> Listing:
    files: set[Path] = set()
    skipped: set[Path] = set()
    # The part that exists is not treated as a pattern, since a folder's name may have brackets.
    root = next(filter(Path.is_dir, pattern.parents))
    for name in glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True):
        match = root / name
        if match.is_dir():
            listing = _list_folder(match, language)
            files.update(listing.files)
            skipped.update(listing.skipped)
        elif _DESCRIBES_DATA.fullmatch(match.name):
            skipped.add(match)
        else:
            files.add(match)
    if not files:
        raise UserError(f"{pattern} does not exist, and matches no text file: check the path")
    return Listing(sorted(files), sorted(skipped - files))


def _list_folder(folder: Path, language: str) -> Listing:
    """Returns the files in and below `folder`. A link to a folder is skipped, as it may loop."""

    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}") from error

    suffixes = (*_TEXT_SUFFIXES, f".{language.lower()}")
    files, skipped = [], []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        skipped += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            is_text = format_suffix(path) in suffixes and not _DESCRIBES_DATA.fullmatch(path.name)
            if is_text and path.is_file():
                files.append(path)
            else:
                skipped.append(path)
    return Listing(sorted(files), sorted(skipped))

"""The files that a `--mono` path stands for: itself, a folder's text files, or a glob's matches."""

import glob
import os
from pathlib import Path
from typing import NamedTuple

from data_prep.corpora.formats import JSONL_SUFFIXES
from data_prep.errors import UserError
from data_prep.text.lines import format_suffix, require_file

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

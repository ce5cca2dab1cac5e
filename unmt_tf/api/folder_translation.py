"""Translates every document in a folder, such as a web site, and copies its other files."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from data_prep.common.errors import UserError
from unmt_tf.api.translation import FileTranslator
from unmt_tf.storage.outputs import Inputs, OutputFile, checked_folder
from unmt_tf.translation.documents.file_names import (
    holds_no_prose,
    named_format,
    translated_suffix,
)

_VERSION_CONTROL = (".git", ".hg", ".svn")
log = logging.getLogger(__name__)


def translate_folder(
    files: FileTranslator, source: Path, destination: Path, inputs: Inputs, overwrite: bool
) -> None:
    """Writes each file's translation, or else its copy, to the same place under `destination`.

    A file that fails is named and not written, and the others are still done. A `UserError` at the
    end says how many failed.

    Args:
        files: Translates one file.
        source: The folder to translate.
        destination: The folder to write. It may lie inside `source`, and may hold other files.
        inputs: What else the command reads, which is never replaced.
        overwrite: Whether to replace files that have been edited, or were not written by us.
    """
    output_folder = checked_folder(destination)
    if source.resolve().is_relative_to(output_folder):
        raise UserError(f"--output {destination} is or holds the input folder: name another one")
    unreadable: list[OSError] = []
    names = list(_files_in(source, output_folder, unreadable))
    for error in unreadable:
        log.error("%s cannot be read: %s", error.filename, error.strerror)
    if not names and not unreadable:
        raise UserError(f"{source} holds no files: check the path")
    formats = [_format_in_folder(name, files) for name in names]
    if any(formats):
        files.load_model()  # A model that cannot be loaded is not the fault of each file.

    translated, copied, failed = 0, 0, len(unreadable)
    for name, format in zip(names, formats, strict=True):
        file, target = source / name, destination / _output_name(source, name, format)
        try:
            if not Path(os.path.realpath(target)).is_relative_to(output_folder):
                raise UserError(f"{target} is a link that leads out of {destination}: remove it")
            output = OutputFile(target, {"the input": file, **inputs}, overwrite=overwrite)
            if format:
                files.translate(file, format, output)
                translated += 1
            else:
                output.copy_from(file)
                copied += 1
                if not (holds_no_prose(name) or _is_hidden(name)):
                    log.warning("%s: Its format cannot be translated, so it is copied.", file)
        except (UserError, OSError) as error:
            log.error("%s", error if str(file) in str(error) else f"{file}: {error}")
            failed += 1

    summary = f"{translated} translated and {copied} copied into {destination}"
    if failed:
        raise UserError(f"{failed} of the files failed, as named above; {summary}")
    log.info("Files: %s", summary)


def _files_in(source: Path, output_folder: Path, unreadable: list[OSError]) -> Iterator[Path]:
    """Yields the path of each file from `source`, and adds folders' errors to `unreadable`.

    It leaves out the output folder and the data of version control. It also leaves out, with a
    warning, any link that does not lead to a file in `source`, as that could publish private data.
    """
    root = source.resolve()
    for folder, subfolders, file_names in os.walk(source, onerror=unreadable.append):
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if name not in _VERSION_CONTROL and Path(folder, name).resolve() != output_folder
        ]
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        for name in sorted({*file_names, *links} - {*_VERSION_CONTROL}):
            path = Path(folder, name)
            if path.is_file() and path.resolve().is_relative_to(root):
                yield path.relative_to(source)
            else:
                log.warning("%s: It is left out, as it leads to no file in %s.", path, source)


def _format_in_folder(name: Path, files: FileTranslator) -> str | None:
    """Returns the format in which to translate a file, or None if it is to be copied."""
    if _is_hidden(name) or holds_no_prose(name):
        return None
    return named_format(name, [files.languages.source])


def _is_hidden(name: Path) -> bool:
    """Returns whether the file or a folder above it is hidden, as a site's settings are."""
    return any(part.startswith(".") for part in name.parts)


def _output_name(source: Path, name: Path, format: str | None) -> Path:
    """Returns the name for a file's output, which differs only for a PO template."""
    renamed = name.with_suffix(translated_suffix(name.suffix)) if format else name
    return name if (source / renamed).exists() else renamed

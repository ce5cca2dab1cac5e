"""The layout and the card of a CTranslate2 export. Each export holds a copy of this file."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json

FORMAT = 1
CARD = "export.json"
SEARCH = "search.json"  # keyword arguments for CTranslate2's `translate_batch`
TEXT = "text"  # the folder of the `TextPipeline`
MEMORY = "memory.json"  # pairs of sentences, in the order of the languages
GLOSSARY = "glossary.json"  # for each source language, its terms and their translations
DEVICES = ("cpu", "cuda")


@dataclass(frozen=True)
class ExportCard:
    """What an export says about its model. The defaults describe an export that has no card."""

    languages: list[str] = field(default_factory=list)
    step: int | None = None  # the training step of the weights
    chosen_by: str = ""  # the validation score that picked that step
    quantization: str = ""  # the type of the stored weights
    caveats: list[str] = field(default_factory=list)
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)  # test scores, by direction
    # Sentences that say which words of the training text the export holds.
    stored_words: list[str] = field(default_factory=list)
    memory_pairs: int = 0  # the number of sentence pairs in its translation memory
    glossary_terms: int = 0  # the number of entries in its glossary


def is_export(folder: Path) -> bool:
    """Returns whether `folder` holds a CTranslate2 export."""
    return (folder / SEARCH).is_file() and (folder / TEXT).is_dir()


def weights_folder(export: Path, target_language: str) -> Path:
    """Returns the folder of the CTranslate2 model that translates into `target_language`."""
    return export / f"to_{target_language}"


def read_export_card(folder: Path) -> ExportCard:
    """Returns an export's card, or an empty one if it has none. Refuses a newer format."""
    content = read_json(folder / CARD, FORMAT) if (folder / CARD).exists() else {}
    known = {entry.name for entry in dataclasses.fields(ExportCard)}
    return ExportCard(**{key: value for key, value in content.items() if key in known})


def write_export_card(folder: Path, card: ExportCard) -> None:
    """Writes an export's card, with the current format number."""
    write_json(folder / CARD, {"format": FORMAT, **dataclasses.asdict(card)})


def read_caveats(folder: Path) -> list[str]:
    """Returns the caveats on an export's card. Refuses a newer format."""
    return read_export_card(folder).caveats


@contextlib.contextmanager
def named_read_errors(folder: Path) -> Iterator[None]:
    """Turns a failure to read the export in `folder` into a `UserError` that names it."""
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, MemoryError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"the export in {folder} is damaged: {reason}") from error

"""What a CTranslate2 export holds beside a folder `to_L` for each direction."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.files import read_json

FORMAT = 1
CARD, SEARCH, TEXT = "export.json", "search.json", "text"
DEVICES = ("cpu", "cuda")


def is_export(folder: Path) -> bool:
    return (folder / SEARCH).is_file() and (folder / TEXT).is_dir()


def read_caveats(folder: Path) -> list[str]:
    """Refuses a newer format. Exports of release 0.1 have no card."""
    has_card = (folder / CARD).exists()
    return read_json(folder / CARD, FORMAT).get("caveats", []) if has_card else []


@contextlib.contextmanager
def damage_named(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, MemoryError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"the export in {folder} is damaged: {reason}") from error

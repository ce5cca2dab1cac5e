"""Finding a model folder and reading its card, without TensorFlow."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json
from unmt_tf.config.schema import ModelConfig, SearchConfig
from unmt_tf.storage.migrations import migrate_card
from unmt_tf.storage.runs import BEST, LAST, RECORD, latest_run

FORMAT = 2
CARD, WEIGHTS = "model.json", "model.weights.h5"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Card:
    """All that a model folder says about its weights."""

    model: ModelConfig
    search: SearchConfig
    step: int
    chosen_by: str
    caveats: tuple[str, ...]
    translates: bool  # False after denoising alone
    format: int = FORMAT
    sha256: dict[str, str] = field(default_factory=dict)  # by file


def binary_hashes(folder: Path) -> dict[str, str]:
    """Of the weights and the subwords. Damage to the other files shows when they are parsed."""
    return {path.name: sha256(path) for path in [folder / WEIGHTS, *sorted(folder.glob("*.model"))]}


def require_undamaged(folder: Path, card: Card) -> None:
    found = binary_hashes(folder) if card.sha256 else {}
    for name, digest in card.sha256.items():
        if found.get(name) != digest:
            raise UserError(
                f"the model in {folder} is damaged: {name} is not the file that was saved; "
                "copy it again"
            )


def read_card(folder: Path) -> Card:
    content = migrate_card(read_json(folder / CARD, FORMAT))
    try:
        return msgspec.convert(content, Card)
    except msgspec.ValidationError as error:
        raise UserError(f"{folder / CARD} is damaged: {error}") from error


def write_card(folder: Path, card: Card) -> None:
    write_json(folder / CARD, msgspec.to_builtins(card) | {"format": FORMAT})


def find_model(folder: str | os.PathLike[str] | None) -> Path:
    """The model folder that `--model` or `--init` means."""
    path = latest_run() if folder is None else Path(folder).expanduser()
    for candidate in (path, path / BEST):
        if (candidate / CARD).is_file():
            return candidate
    if (path / LAST / CARD).is_file():
        log.warning("%s has no best model, so its last weights are used", path)
        return path / LAST
    if (path / RECORD).is_file():
        raise UserError(f"the run in {path} has saved no weights yet: let it train")
    problem = "is not a run or a model folder" if path.exists() else "does not exist"
    raise UserError(f"{path} {problem}: check the path")


def find_translator(folder: str | os.PathLike[str] | None) -> Path:
    """As `find_model`, but refuses a model that has not learned to translate."""
    model = find_model(folder)
    if not read_card(model).translates:
        raise UserError(
            f"{model} is only pre-trained, with no back-translation: train on from it with --init"
        )
    return model

"""Finding a model folder and reading its card, without TensorFlow."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from data_prep.errors import UserError
from data_prep.files import read_json
from unmt_tf.config.schema import ModelConfig, SearchConfig
from unmt_tf.runs.folder import BEST, LAST, RECORD, latest_run

FORMAT = 1
CARD, WEIGHTS = "model.json", "model.weights.h5"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Card:
    model: ModelConfig
    search: SearchConfig
    step: int
    chosen_by: str
    caveats: tuple[str, ...]
    translates: bool  # False after denoising alone
    format: int = FORMAT


def read_card(folder: Path) -> Card:
    try:
        return msgspec.convert(read_json(folder / CARD, FORMAT), Card)
    except msgspec.ValidationError as error:
        raise UserError(f"{folder / CARD} is damaged: {error}") from error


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
    model = find_model(folder)
    if not read_card(model).translates:
        raise UserError(
            f"{model} is only pre-trained, with no back-translation: train on from it with --init"
        )
    return model

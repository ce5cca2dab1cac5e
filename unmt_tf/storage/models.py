"""Finds a model folder, and reads and writes its card, without TensorFlow."""

import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json
from unmt_tf.config.schema import ModelConfig, SearchConfig
from unmt_tf.evaluation.caveats import NOT_VALIDATED, faults_in
from unmt_tf.storage.exports import is_export
from unmt_tf.storage.migrations import migrate_card
from unmt_tf.storage.runs import BEST, LAST, RECORD, latest_run

FORMAT = 2
CARD, WEIGHTS = "model.json", "model.weights.h5"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Card:
    """The content of `model.json`: everything that a model folder says about its weights."""

    model: ModelConfig
    search: SearchConfig
    step: int
    chosen_by: str  # the criterion that picked these weights, in words
    caveats: tuple[str, ...]
    translates: bool  # False for a model that was only trained to denoise
    format: int = FORMAT
    sha256: dict[str, str] = field(default_factory=dict)  # by file name
    # The scores on the run's test set, with the baselines, by direction. Only the model that a
    # finished run scored has them.
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_card(folder: Path) -> Card:
    """Returns the card of the model in `folder`, in the current format.

    The last weights of a run that has not been validated always have a caveat that says so.
    """
    content = migrate_card(read_json(folder / CARD, FORMAT), folder)
    try:
        card = msgspec.convert(content, Card)
    except msgspec.ValidationError as error:
        raise UserError(f"{folder / CARD} is damaged: {error}") from error
    if _has_no_best_beside_it(folder) and not faults_in(card.caveats):
        return replace(card, caveats=tuple(dict.fromkeys([*card.caveats, NOT_VALIDATED])))
    return card


def _has_no_best_beside_it(folder: Path) -> bool:
    """Returns whether `folder` is the `last` of a run in which no model has passed validation."""
    folder = folder.resolve()
    run = folder.parent
    return folder.name == LAST and (run / RECORD).is_file() and not (run / BEST / CARD).is_file()


def write_card(folder: Path, card: Card) -> None:
    """Writes `card` into the model folder, in the current format."""
    write_json(folder / CARD, msgspec.to_builtins(card) | {"format": FORMAT})


def binary_hashes(folder: Path) -> dict[str, str]:
    """Returns the SHA-256 of the weights and of each subword model, by file name.

    The other files are text, and damage to them shows when they are parsed.
    """
    return {path.name: sha256(path) for path in [folder / WEIGHTS, *sorted(folder.glob("*.model"))]}


def require_undamaged(folder: Path, card: Card) -> None:
    """Raises a `UserError` if a binary file does not have the hash that the card records."""
    found = binary_hashes(folder) if card.sha256 else {}
    for name, digest in card.sha256.items():
        if found.get(name) != digest:
            raise UserError(
                f"the model in {folder} is damaged: {name} is not the file that was saved; "
                "copy it again"
            )


def find_final_model(run: Path) -> Path | None:
    """Returns a run's best model, or else its last weights, or None if it has saved neither.

    The last weights may have failed validation, so this is for describing a run. Use `find_model`
    to get a model to work with.
    """
    return next((run / name for name in (BEST, LAST) if (run / name / CARD).is_file()), None)


def find_model(folder: str | os.PathLike[str] | None, *, allow_failed: bool = False) -> Path:
    """Returns the model folder that `--model` or `--init` means.

    `folder` is a model folder, which is always returned as it is, or a run; None means the latest
    run. A run gives its best model, or its last weights if it has not been validated yet. If it
    failed validation it is refused, unless `allow_failed` says that the caller only describes it.
    """
    path = latest_run() if folder is None else Path(folder).expanduser()
    if (path / CARD).is_file():
        return path
    model = find_final_model(path)
    if model is None:
        raise UserError(_why_there_is_no_model(path))
    if model.name == LAST and not allow_failed:
        if faults := faults_in(read_card(model).caveats):
            raise UserError(
                f"the model of {path} failed validation ({'; '.join(faults)}): train it for "
                f"longer or on more text, or name the folder {model} to use it anyway"
            )
        log.warning("%s has no validated model yet, so its last weights are used", path)
    return model


def find_translator(folder: str | os.PathLike[str] | None) -> Path:
    """Returns the folder that `find_model` finds, but refuses a model that is only pre-trained."""
    model = find_model(folder)
    if not read_card(model).translates:
        raise UserError(
            f"{model} is only pre-trained, and has not learned to translate: continue training "
            "it with --init"
        )
    return model


def _why_there_is_no_model(path: Path) -> str:
    if is_export(path):
        return (
            f"{path} is a CTranslate2 export, and this needs the Keras weights: give the run or "
            "model folder that it was exported from"
        )
    if (path / "saved_model.pb").is_file():
        return (
            f"{path} is a SavedModel export, which only TensorFlow's own tools load: give the run "
            "or model folder that it was exported from"
        )
    if (path / RECORD).is_file():
        return f"the run in {path} has saved no weights yet: let it train"
    problem = "is not a run or a model folder" if path.exists() else "does not exist"
    return f"{path} {problem}: check the path"

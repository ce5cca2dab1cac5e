"""Saves and loads a model folder, which holds all that translation needs.

The folder contains no pickle and no absolute path, so it is safe to load and can be moved.
"""

import dataclasses
import shutil
from pathlib import Path
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.files import written_atomically
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.startup import is_out_of_memory
from unmt_tf.model.transformer import Transformer
from unmt_tf.model.weight_files import read_weights, write_weights
from unmt_tf.storage.models import (
    WEIGHTS,
    Card,
    binary_hashes,
    read_card,
    require_undamaged,
    write_card,
)


class LoadedModel(NamedTuple):
    """The contents of a model folder: the network, its text processing and its description."""

    model: Transformer
    pipeline: TextPipeline
    card: Card


def new_model(config: ModelConfig, pipeline: TextPipeline) -> Transformer:
    """Returns a Transformer with random weights, for the vocabulary of `pipeline`."""
    return Transformer(config, [codec.ids for codec in pipeline.codecs], pipeline.expansion)


def save_model(folder: Path, model: Transformer, pipeline: TextPipeline, card: Card) -> None:
    """Writes a model folder atomically. The card gets the checksums of the binary files.

    Any other file that a user has put into the folder is kept.
    """
    with written_atomically(folder) as aside:
        aside.mkdir()
        pipeline.save(aside)
        write_weights(model, aside / WEIGHTS)
        write_card(aside, dataclasses.replace(card, sha256=binary_hashes(aside)))
        for path in folder.glob("*"):
            if not (aside / path.name).exists():
                _copy(path, aside / path.name)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def load_model(folder: Path) -> LoadedModel:
    """Loads a model folder. Raises `UserError` if any of its files is damaged."""
    try:
        card = read_card(folder)
        require_undamaged(folder, card)
        pipeline = TextPipeline.load(folder)
        model = new_model(card.model, pipeline)
        read_weights(model, folder / WEIGHTS)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise
        reason = str(error).partition("\n")[0]
        raise UserError(f"the model in {folder} is damaged: {reason}") from error
    return LoadedModel(model, pipeline, card)

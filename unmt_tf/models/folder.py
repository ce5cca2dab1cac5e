"""A model folder: all that translation needs, with no pickle and no path."""

import io
from pathlib import Path

import keras
import msgspec

from data_prep.errors import UserError
from data_prep.files import write_json, written_aside
from data_prep.text.pipeline import TextPipeline
from unmt_tf.config.schema import ModelConfig
from unmt_tf.models.transformer import Transformer
from unmt_tf.runs.models import CARD, WEIGHTS, Card, read_card


class _WeightsInMemory(io.BytesIO):
    def __str__(self) -> str:
        return WEIGHTS  # Keras checks the name.


def write_weights(model: keras.Model, path: Path) -> None:
    """Through memory: on a full disk, HDF5 prints a traceback for each array that it drops."""
    model.save_weights(buffer := _WeightsInMemory())
    path.write_bytes(buffer.getbuffer())


def new_model(config: ModelConfig, pipeline: TextPipeline) -> Transformer:
    return Transformer(config, [codec.ids for codec in pipeline.codecs], pipeline.expansion)


def save_model(folder: Path, model: Transformer, pipeline: TextPipeline, card: Card) -> None:
    with written_aside(folder) as aside:
        aside.mkdir()
        pipeline.save(aside)
        write_weights(model, aside / WEIGHTS)
        write_json(aside / CARD, msgspec.to_builtins(card))


def load_model(folder: Path) -> tuple[Transformer, TextPipeline, Card]:
    try:
        card = read_card(folder)
        pipeline = TextPipeline.load(folder)
        model = new_model(card.model, pipeline)
        model.load_weights(folder / WEIGHTS)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"the model in {folder} is damaged: {reason}") from error
    return model, pipeline, card

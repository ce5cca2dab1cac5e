"""Translating a stream of lines with a saved model."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.errors import UserError
from data_prep.text.direction import Direction
from data_prep.text.pipeline import saved_languages
from unmt_tf.inference.micro_batching import micro_batches
from unmt_tf.inference.translator import Translator
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_translator


def direction_into(to: str | None, model: Path) -> Direction:
    languages = saved_languages(model)
    if to not in languages:
        raise UserError(f"{model} needs --to {' or --to '.join(languages)}")
    return Direction.into(languages.index(to))


def translate_stream(
    folder: str | os.PathLike[str] | None, lines: Iterable[str], to: str | None, beam: int | None
) -> Iterator[list[str]]:
    """Loads the model at once, and then translates the lines some at a time, as they come."""
    model = find_translator(folder)
    direction = direction_into(to, model)
    start_tensorflow()
    translator = Translator.load(model)
    language = translator.languages[direction.target]
    return (translator.translate(batch, language, beam) for batch in micro_batches(lines))

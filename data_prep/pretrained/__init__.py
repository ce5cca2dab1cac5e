"""Reads public pretrained weights. Loading a file never runs code from it."""

import functools
from collections.abc import Sequence
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.pretrained import xlm, xlm_r
from data_prep.pretrained.checkpoint import Checkpoint
from data_prep.pretrained.weights import Repository

_READERS = {"xlm": xlm.from_hugging_face, "xlm-roberta": xlm_r.from_hugging_face}


def open_checkpoint(source: str, languages: Sequence[str]) -> Checkpoint:
    """Returns a pretrained XLM, MASS or XLM-R model, which stays cached in memory.

    Args:
        source: An original `.pth` file, or the folder or Hub name of a Hugging Face model.
        languages: The pair's labels. A model with language embeddings must know both.
    """
    try:
        return _open(source, tuple(languages))
    except KeyError as error:
        raise UserError(f"{source} is not an XLM, MASS or XLM-R model: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, RuntimeError) as error:
        first_line = str(error).partition("\n")[0]
        raise UserError(f"{source} is damaged: {first_line}") from error


def forget_checkpoints() -> None:
    """Frees the memory of the models that `open_checkpoint` has cached."""
    _open.cache_clear()


@functools.cache
def _open(source: str, languages: Sequence[str]) -> Checkpoint:
    path = Path(source).expanduser()
    if path.is_file():
        return xlm.from_original(path, languages)
    repository = Repository(source)
    config = read_json(repository.file("config.json"))
    if (model_type := config.get("model_type")) not in _READERS:
        raise UserError(
            f"{source} is a model of type {model_type}: give one of {' or '.join(_READERS)}"
        )
    return _READERS[model_type](repository, config, languages)

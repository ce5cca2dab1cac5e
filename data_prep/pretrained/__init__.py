"""Public weights to start from. Reading them never runs code from their files."""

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
    """`source` is an original `.pth` file, or a Hugging Face model by its folder or its name."""
    try:
        return _open(source, tuple(languages))
    except KeyError as error:
        raise UserError(f"{source} is no XLM, MASS or XLM-R model: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, RuntimeError) as error:
        raise UserError(f"{source} is damaged: {str(error).partition(chr(10))[0]}") from error


def forget_checkpoints() -> None:
    """Frees their memory."""
    _open.cache_clear()


@functools.cache
def _open(source: str, languages: Sequence[str]) -> Checkpoint:
    path = Path(source).expanduser()
    if path.is_file():
        return xlm.from_original(path, languages)
    repository = Repository(source)
    config = read_json(repository.file("config.json"))
    if (kind := config.get("model_type")) not in _READERS:
        raise UserError(f"{source} is a model of type {kind}: give one of {' or '.join(_READERS)}")
    return _READERS[kind](repository, config, languages)

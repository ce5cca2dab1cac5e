"""Resumes a run from its record.

No built-in recipe is read and no cache key is computed, so both may have changed since the run
started. Only what the user gives outright is checked against the record.
"""

import dataclasses
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from data_prep.common.errors import UserError
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.preparation import hashes_as_read, prepare_data
from unmt_tf.config.keys import from_flat, to_flat
from unmt_tf.config.regularizers import require_regularizer
from unmt_tf.config.request import AUTO, BASE, Layer, Request
from unmt_tf.config.schema import Config
from unmt_tf.storage import pretraining, runs
from unmt_tf.storage.inputs import FILE_KEYS, TEXT_KEYS, input_hashes, regularizer_hash
from unmt_tf.storage.models import find_model
from unmt_tf.storage.runs import Record

# These say where the data is, and not what it is.
_LOCATION_KEYS = ("data.cache", "data.mirror")
_PATH_KEYS = (*TEXT_KEYS, *FILE_KEYS)
log = logging.getLogger(__name__)


def resumed_record(run: Path, request: Request, is_named: bool) -> Record:
    """Returns the run's record with the settings that may change, after checking the others.

    `is_named` says that the user named the folder. Otherwise the request led to it by its default
    name, and must repeat the settings that the run was started with.
    """
    record = runs.read_record(run)
    changed = {
        key: value
        for key, value in request.explicit.items()
        if key != BASE and (key not in record.explicit or record.explicit[key] != value)
    }
    if "train.steps" in changed:
        changed["train.max_passes"] = request.explicit.get("train.max_passes", 0)
    config = from_flat(to_flat(record.config) | changed)
    require_regularizer(config.reg.name)
    if differences := [*_other_recipe(record, request), *_other_values(record, config, changed)]:
        _refuse(run, f"holds a run with {'; '.join(differences)}")
    omitted = [k for k in record.explicit if k not in request.explicit and k not in _LOCATION_KEYS]
    if not is_named and (omitted := [key for key in omitted if _matters(key, record, request)]):
        settings = ", ".join(f"{key}={record.explicit[key]}" for key in omitted)
        _refuse(run, f"holds a run that was started with {settings}")

    record = dataclasses.replace(record, config=config, explicit=record.explicit | changed)
    if request.explicit.keys() & set(_PATH_KEYS):
        record = _with_checked_files(run, record)
    code, recorded_code = regularizer_hash(config.reg.name), record.data.get("regularizer")
    if code != recorded_code:
        raise UserError(
            f"the regularizer of {run} had sha256 {recorded_code}, and now has {code}: restore "
            f"its file, or {runs.ANOTHER_FOLDER}"
        )
    return record


def _refuse(run: Path, problem: str) -> NoReturn:
    raise UserError(
        f"{run} {problem}: to resume it, give only --run {run}; for a new run, "
        f"{runs.ANOTHER_FOLDER}"
    )


def _other_recipe(record: Record, request: Request) -> Iterator[str]:
    """Yields how the recipe and the size that the user named differ from the recorded ones."""
    names_built_in = not request.has_own_recipe and request.recipe != AUTO
    comparisons = {
        "recipe": (record.recipe, request.recipe if names_built_in else None),
        "size": (record.size, request.size),
        BASE: (record.explicit.get(BASE), request.explicit.get(BASE)),
    }
    for name, (recorded, given) in comparisons.items():
        if recorded and given and recorded != given:
            yield f"{name}={recorded}, not {given}"


def _other_values(record: Record, config: Config, changed: Layer) -> Iterator[str]:
    """Yields each difference between the two configs that a started run cannot take."""
    old, new = _comparable(record.config), _comparable(config)
    fixed = [*runs.defining_keys(config), *(key for key in new if key.startswith("data."))]
    fixed = [key for key in fixed if key not in (*_LOCATION_KEYS, *_PATH_KEYS)]
    if "train.steps" not in changed:
        fixed.append("train.max_passes")
    if config.train.steps < record.config.train.steps or config.train.minutes:
        fixed.append("train.steps")
    return (f"{key}={old[key]}, not {new[key]}" for key in fixed if old[key] != new[key])


def _comparable(config: Config) -> Layer:
    """Returns a config's values, with one spelling for those that have several."""
    corpus = config.data.corpus or (None if config.data.mono else "demo")
    return to_flat(config) | {"pair": "-".join(config.languages), "data.corpus": corpus}


def _matters(key: str, record: Record, request: Request) -> bool:
    """Returns whether a new run would differ from this one, since the request omits `key`."""
    if key == BASE:
        return True
    is_fixed = key in runs.defining_keys(record.config) or key.startswith("data.")
    if not is_fixed and key not in ("train.steps", "train.max_passes"):
        return False
    as_new = dataclasses.replace(request, recipe=_recipe_of(record, request)).config
    return _comparable(as_new)[key] != _comparable(record.config)[key]


def _recipe_of(record: Record, request: Request) -> str:
    return record.recipe if request.recipe == AUTO and record.recipe else request.recipe


def _with_checked_files(run: Path, record: Record) -> Record:
    """Refuses files that do not hold the run's data, and returns the record with their hashes.

    Files whose bytes differ may still give the same text, as after a change of line ends.
    """
    inputs = input_hashes(record.config)
    if inputs != record.inputs:
        found = hashes_as_read(record.config)
        for name in sorted((found.keys() | record.data.keys()) - {"regularizer"}, reverse=True):
            old, new = record.data.get(name), found.get(name)
            if old != new:
                _refuse(run, f"had a {name} with sha256 {old}, which now has {new}")
    return dataclasses.replace(record, inputs=inputs)


def initial_model_of(run: Path, config: Config) -> Path | None:
    """Returns the run's own copy of the model of `--init`, or the original if it has none yet."""
    if config.train.init is None:
        return None
    return run / runs.INIT if (run / runs.INIT).is_dir() else find_model(config.train.init)


def recorded_data(record: Record) -> tuple[Record, Prepared] | None:
    """Returns the run's prepared data, and the record with the cache that it was found in."""
    caches = [record.config.data.cache_folder, *([Path(record.cache)] if record.cache else [])]
    for cache in caches:
        if data := record.data_in(cache):
            return dataclasses.replace(record, cache=str(cache.absolute())), data
    return None


def prepare_again(run: Path, record: Record) -> tuple[Record, Prepared]:
    """Prepares the data of a run whose folders have gone from the cache.

    If today's stages make another vocabulary than the checkpoint's, the text is encoded with the
    run's own pipeline instead.
    """
    config = record.config
    if record.inputs:
        record = _with_checked_files(run, record)
    log.warning("the cache no longer has the data of %s, so it is prepared again", run)
    initial_model = initial_model_of(run, config)
    data = prepare_data(config, initial_model)
    if model := _trained_model(run):
        own = TextPipeline.load(model)
        if _subwords(own) != _subwords(data.pipeline):
            log.warning("that gave another vocabulary, so the run's own is used with the text")
            data = dataclasses.replace(prepare_data(config, model), caveats=data.caveats)
        log.warning("the run will not end on exactly the weights of an uninterrupted one")
    # The cached back-translations belong to the sentences of the earlier data.
    shutil.rmtree(run / runs.SYNTHETIC, ignore_errors=True)
    code = {name: record.data[name] for name in record.data.keys() & {"regularizer"}}
    data = dataclasses.replace(data, external_hashes=data.external_hashes | code)
    record = dataclasses.replace(
        record.with_data(data),
        inputs=input_hashes(config),
        pretraining=pretraining.folder_name(config, data, initial_model),
    )
    return record, data


def _trained_model(run: Path) -> Path | None:
    """Returns a model folder with the vocabulary of the run's checkpoints, if it has any."""
    if not any((run / runs.CHECKPOINTS).glob(runs.CHECKPOINT_PATTERN)):
        return None
    return next(filter(Path.is_dir, [run / runs.LAST, run / runs.BEST]), None)


def _subwords(pipeline: TextPipeline) -> list[list[str]]:
    return [list(codec.subwords) for codec in pipeline.codecs]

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
from data_prep.common.files import sha256
from data_prep.common.options import DataOptions
from data_prep.corpora import open_corpus
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.planning import make_plan
from unmt_tf.api.preparation import cleaned_text_hashes, other_data_hashes, prepare_data
from unmt_tf.config.keys import from_flat, to_flat
from unmt_tf.config.regularizers import require_regularizer
from unmt_tf.config.request import AUTO, BASE, Layer, Request
from unmt_tf.config.schema import Config
from unmt_tf.storage import pretraining, runs
from unmt_tf.storage.inputs import (
    FILE_KEYS,
    TEXT_KEYS,
    initial_model_hash,
    input_hashes,
    regularizer_hash,
)
from unmt_tf.storage.migrations import format_1_corpus_names
from unmt_tf.storage.models import WEIGHTS, find_model
from unmt_tf.storage.runs import Record

# These say where the data is, and not what it is.
_LOCATION_KEYS = ("data.cache", "data.mirror")
_PATH_KEYS = (*TEXT_KEYS, *FILE_KEYS)
_SHOWN_DIFFERENCES = 5  # Another recipe differs in dozens of keys.
_OTHER_SOURCES = (
    "the prepared data was lost during training, and was made again from the run's own vocabulary "
    "and lexicon, with plain word-by-word translations as synthetic sources"
)
log = logging.getLogger(__name__)


def resumed_record(run: Path, request: Request, is_named: bool) -> Record:
    """Returns the run's record with the settings that may change, after checking the others.

    `is_named` says that the user named the folder. Otherwise the request led to it by its default
    name, and must repeat the settings that the run was started with.
    """
    cache = request.flags.get("data.cache")
    record = runs.read_record(run, DataOptions(cache=cache).cache_folder if cache else None)
    changed = _changed_values(record, request)
    config = from_flat(to_flat(record.config) | changed)
    require_regularizer(config.reg.name)
    differences = [*_other_recipe(record, request), *_other_values(record, config, changed)]
    if not differences and not _knows_recipe(record, request, is_named):
        differences += _other_resolved_values(record, request)
    if differences:
        _refuse(run, f"holds a run with {'; '.join(differences[:_SHOWN_DIFFERENCES])}")
    if omitted := _omitted_settings(record, request, is_named):
        _refuse(run, f"holds a run that was started with {', '.join(omitted)}")
    if config.train.steps != record.config.train.steps and config.train.minutes:
        raise UserError(
            f"{run} was fitted to --minutes, and cannot be lengthened: start a new run from it "
            "with --init"
        )

    record = dataclasses.replace(record, config=config, explicit=record.explicit | changed)
    if request.explicit.keys() & set(_PATH_KEYS):
        if other_file := _other_file(record):
            _refuse(run, f"was started with other {other_file}")
        record = dataclasses.replace(record, inputs=input_hashes(config))
    if (initial_model := request.explicit.get("train.init")) and _is_other_model(
        run, initial_model
    ):
        _refuse(run, f"was started from other weights than {initial_model} has now")
    recorded_code = record.data.get("regularizer")
    if recorded_code and regularizer_hash(config.reg.name) != recorded_code:
        raise UserError(
            f"the code of the regularizer has changed since {run} was started: restore it, or "
            f"{runs.ANOTHER_FOLDER}"
        )
    return record


def _refuse(run: Path, problem: str) -> NoReturn:
    raise UserError(
        f"{run} {problem}: to resume it, give only --run {run}; for a new run, "
        f"{runs.ANOTHER_FOLDER}"
    )


def _changed_values(record: Record, request: Request) -> Layer:
    """Returns what the user gives now, but did not give when the run was started."""
    changed = {
        key: value
        for key, value in request.explicit.items()
        if key != BASE and (key not in record.explicit or record.explicit[key] != value)
    }
    if "train.steps" in changed:
        # As in a new run, the flag's length is not limited by a recipe's passes.
        layer = request.flags if "train.steps" in request.flags else request.explicit
        changed["train.max_passes"] = layer.get("train.max_passes", 0)
    if record.config.train.init is not None:
        changed.pop("train.init", None)  # It is compared by its weights.
    return changed


def _is_other_model(run: Path, initial_model: str) -> bool:
    """Returns whether `initial_model` exists, with other weights than the run's copy of it."""
    copy, digest = run / runs.INIT / WEIGHTS, initial_model_hash(initial_model)
    return copy.is_file() and digest not in (initial_model, sha256(copy))


def _knows_recipe(record: Record, request: Request, is_named: bool) -> bool:
    """Returns whether the record can be checked against the request without reading a recipe.

    It cannot if it does not say how the run was asked for, or if the recipe is another file.
    """
    if record.size is None:
        return is_named and request.recipe == AUTO and request.size is None
    return not request.has_own_recipe or Path(request.recipe).stem == record.recipe


def _other_resolved_values(record: Record, request: Request) -> Iterator[str]:
    """Yields how a new run of the request would differ from the recorded one."""
    request = dataclasses.replace(request, recipe=_recipe_of(record, request))
    inherits = request.config.train.init or request.config.data.pretrained
    config = make_plan(request).config if inherits else request.config
    old, new = runs.defining_keys(record.config), runs.defining_keys(config)
    keys = (key for key in new if old[key] != new[key] and key != "train.init")
    return (f"{key}={old[key]}, not {new[key]}" for key in keys)


def _omitted_settings(record: Record, request: Request, is_named: bool) -> list[str]:
    """Returns the settings that the run was started with, and that the request must repeat.

    With a named folder that is none, unless the user's own recipe file may have lost a line.
    """
    if is_named and not request.has_own_recipe:
        return []
    exempt = (*_LOCATION_KEYS, *(_PATH_KEYS if is_named else ()))
    return [
        f"{key}={value}"
        for key, value in record.explicit.items()
        if key not in request.explicit and key not in exempt and _matters(key, record, request)
    ]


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
    if config.train.steps < record.config.train.steps:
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


def _other_file(record: Record) -> str | None:
    """Returns a description of a file in the config that does not hold the run's data, if any.

    Files whose bytes differ may still give the same text, as after a change of line ends.
    """
    config = record.config
    if input_hashes(config) == record.inputs:
        return None
    if config.train.corrections:
        return "corrections or test data"
    recorded_text = {name: record.data[name] for name in record.data if _is_text(name)}
    text = recorded_text if _has_same_raw_text(record) else cleaned_text_hashes(config)
    found = text | other_data_hashes(config)
    for name in sorted((found.keys() | record.data.keys()) - {"regularizer"}, reverse=True):
        if record.data.get(name) != found.get(name):
            kind, _, language = name.partition(".")
            flag = "mono" if kind in ("train", "held_out", "via") else kind
            return f"{language} data in --{flag}".strip()
    return None


def _is_text(name: str) -> bool:
    return name.partition(".")[0] in ("train", "held_out", "dev", "test")


def _has_same_raw_text(record: Record) -> bool:
    """Returns whether the name of the run's corpus folder shows that it came from these files."""
    if not record.cache or record.inputs:
        return False
    languages = record.config.languages
    identity = open_corpus(languages, record.config.data).identity()
    names = format_1_corpus_names(Path(record.cache), languages, identity)
    return record.prepared.get("corpus") in names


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
    if other_file := _other_file(record):
        raise UserError(
            f"the cache no longer has the data of {run}, which was started with other "
            f"{other_file}: restore either, or start a new run with --init {run}"
        )
    log.warning("the cache no longer has the data of %s, so it is prepared again", run)
    initial_model = initial_model_of(run, config)
    data = prepare_data(config, initial_model)
    if model := _trained_model(run):
        own = TextPipeline.load(model)
        if _subwords(own) != _subwords(data.pipeline):
            caveats = [*data.caveats, _OTHER_SOURCES]
            log.warning(_OTHER_SOURCES)
            data = dataclasses.replace(prepare_data(config, model), caveats=caveats)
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

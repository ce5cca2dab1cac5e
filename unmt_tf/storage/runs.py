"""A run folder: its record, its lock and its result.

The record, `run.json`, holds all that is needed to resume the run: the resolved config, and the
names of the prepared folders in the cache.
"""

import contextlib
import dataclasses
import importlib.metadata
import logging
import os
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json, written_atomically
from data_prep.common.locks import locked_folder
from data_prep.corpora.download import without_secrets
from data_prep.stages.cache import PREPARED, is_complete
from data_prep.stages.prepared import Prepared, text_hashes
from unmt_tf.config.keys import from_flat, to_flat
from unmt_tf.config.schema import Config
from unmt_tf.storage.migrations import migrate_record

FORMAT = 2
RECORD, RESULT = "run.json", "result.json"
BEST, LAST, INIT, CHECKPOINTS, SYNTHETIC = "best", "last", "init", "checkpoints", "synthetic"
# Speed is logged separately, so that two equal runs have equal metrics.
METRICS, SPEED = "metrics.jsonl", "speed.jsonl"
VALIDATION = "validation"
# Only this exact form is a checkpoint, so that a copy that a user keeps beside it is left alone.
CHECKPOINT_PATTERN = "step-" + "[0-9]" * 10
RUNS = Path("runs")
ANOTHER_FOLDER = "name another folder with --run (RUN= in make)"
_LATEST = RUNS / ".latest"
_PACKAGES = ("tensorflow", "tensorflow-text", "keras", "numpy", "fasttext", "sacrebleu")
# A run may resume with other values of these keys. Its files are compared by their content.
_MAY_CHANGE = (
    "data.",
    "train.steps",
    "train.max_passes",
    "train.accumulation",
    "train.precision",
    "train.log_every",
    "train.checkpoint_every",
    "train.checkpoints_kept",
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    """The content of `run.json`. What a record does not know is None or empty.

    Attributes:
        config: The resolved config, with the number of steps that was fitted to the text.
        recipe: The name of the recipe, or of the user's recipe file.
        size: The size that the recipe was read at.
        is_automatic: Whether `auto` chose the recipe.
        explicit: What the user wrote in flags or in their own recipe file, by config key.
        inputs: A hash of each file that the user gave, by config key.
        cache: The absolute path of the cache.
        prepared: The name of each prepared folder in the cache, by its role.
        pretraining: The name of the pre-training's folder in the cache.
        data: Hashes of the cleaned text, and of the vectors, weights and bilingual data as read.
        caveats: What a reader of the scores should know about the data.
        words: The number of words in each language's text.
        versions: The versions of Python and the main packages.
    """

    config: Config
    recipe: str | None = None
    size: str | None = None
    is_automatic: bool = False
    explicit: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    cache: str | None = None
    prepared: dict[str, str] = field(default_factory=dict)
    pretraining: str | None = None
    data: dict[str, str] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    words: dict[str, int] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    def with_data(self, data: Prepared) -> "Record":
        """Returns this record with the folders, hashes and caveats of newly prepared data."""
        root = data.corpus_folder.parent
        paths = {
            "corpus": data.corpus_folder,
            "ids": data.ids_folder,
            "pipeline": data.pipeline_folder,
            "embeddings": data.embeddings_file,
            "synthetic": data.synthetic_folder,
            "parallel": data.parallel_folder,
        }
        return dataclasses.replace(
            self,
            cache=str(root.parent.absolute()),
            prepared={role: str(path.relative_to(root)) for role, path in paths.items() if path},
            data=text_hashes(data.corpus_folder, data.languages) | data.external_hashes,
            caveats=list(data.caveats),
            words=data.words,
        )

    @property
    def prepared_folders(self) -> set[str]:
        """The names of the cache's folders that the run trains on."""
        return {Path(name).parts[0] for name in self.prepared.values()}

    def data_in(self, cache: Path) -> Prepared | None:
        """Returns the run's prepared data, or None unless `cache` has all of it."""
        root = cache / PREPARED
        if not self.prepared or not all(is_complete(root / n) for n in self.prepared_folders):
            return None
        paths = {role: root / name for role, name in self.prepared.items()}
        return Prepared(
            self.config.languages,
            paths["corpus"],
            paths["ids"],
            paths["pipeline"],
            paths.get("embeddings"),
            paths.get("synthetic"),
            paths.get("parallel"),
            self.caveats,
            words=self.words,
        )


def has_record(run: Path) -> bool:
    """Returns whether `run` holds a run that has been started."""
    return Path(os.path.realpath(run / RECORD)).is_file()


def read_record(run: Path, cache: Path | None = None) -> Record:
    """Returns the record of a run. `cache` is where its data may be, if the user has moved it."""
    try:
        content = migrate_record(read_json(run / RECORD, FORMAT), run, cache)
        config = from_flat(content["config"])
        record = msgspec.convert(content | {"config": {}}, Record)
    except (KeyError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise UserError(f"{run / RECORD} is damaged: {error!r}") from error
    return dataclasses.replace(record, config=config)


def read_config(run: Path) -> Config:
    """Returns the resolved config of a run."""
    return read_record(run).config


def write_record(run: Path, record: Record) -> None:
    """Writes `run.json`, without any password or token in the URL of a mirror."""
    content = {"format": FORMAT, **vars(record), "config": to_flat(record.config)}
    for section in ("config", "explicit"):
        if mirror := content[section].get("data.mirror"):
            content[section] = content[section] | {"data.mirror": without_secrets(mirror)}
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    content["versions"] = {"python": platform.python_version(), **versions}
    write_json(run / RECORD, content)


def defining_keys(config: Config) -> dict[str, Any]:
    """Returns the values that cannot change once a run has started."""
    values = to_flat(config) | {"pair": "-".join(config.languages)}
    return {key: value for key, value in values.items() if not key.startswith(_MAY_CHANGE)}


def require_unused(run: Path) -> None:
    """Refuses to start a run in a folder that already holds something."""
    folder = Path(os.path.realpath(run))
    # An empty disk that is mounted there has a folder "lost+found".
    if folder.is_file() or any(path.name != "lost+found" for path in folder.glob("[!.]*")):
        problem = "was started by another process" if has_record(folder) else "is not a run"
        raise UserError(f"{run} exists and {problem}: {ANOTHER_FOLDER}")


def exclusively(folder: Path, advice: str) -> contextlib.AbstractContextManager[None]:
    """Locks a folder for this process, or refuses at once with `advice` if another has it."""

    def refuse(holder: str) -> None:
        raise UserError(f"{folder} is in use by {holder}: {advice}") from None

    return locked_folder(folder, refuse)


@contextlib.contextmanager
def open_run(
    run: Path, record: Record, data: Prepared, initial_model: Path | None, is_new: bool
) -> Iterator[None]:
    """Locks the folder for this process, writes the record, and makes the run the latest one.

    The run keeps copies of its test set and of `initial_model`, so that it needs neither the cache
    to be scored nor the original model to resume.
    """
    with exclusively(run, ANOTHER_FOLDER):
        if is_new:
            require_unused(run)
        if stored_result(run, record.config) is None:  # A lengthened run outgrows its scores.
            (run / RESULT).unlink(missing_ok=True)
        write_record(run, record)
        for path in data.corpus_folder.glob("test.*"):
            with written_atomically(run / path.name) as temporary:
                shutil.copyfile(path, temporary)
        if initial_model and not (run / INIT).exists():
            with written_atomically(run / INIT) as temporary:
                shutil.copytree(initial_model, temporary)
        make_latest(run)
        yield


def make_latest(run: Path) -> None:
    """Makes `run` the one that other commands use when they are given no `--model`."""
    try:
        write_json(_LATEST, os.path.relpath(run))
    except (UserError, OSError):
        log.warning("%s cannot be written, so other commands will need --model %s", _LATEST, run)


def latest_run() -> Path:
    """Returns the run that was last trained from the current folder."""
    if not _LATEST.exists():
        raise UserError("no run was started from this folder: train one, or give --model")
    return Path(read_json(_LATEST))


def store_result(run: Path, config: Config, text: str, scores: dict[str, Any]) -> None:
    """Marks the run as finished, with the `text` that it printed and its `scores` by direction."""
    write_json(run / RESULT, {"length": [config.train.steps], "text": text, "scores": scores})


def stored_scores(run: Path) -> dict[str, Any]:
    """Returns a finished run's scores on its test set, by direction."""
    return read_json(run / RESULT).get("scores", {}) if (run / RESULT).exists() else {}


def stored_result(run: Path, config: Config) -> str | None:
    """Returns what the run printed at its end, or None if it has yet to reach `config`'s length."""
    result = read_json(run / RESULT) if (run / RESULT).exists() else None
    return result["text"] if result and result["length"][0] >= config.train.steps else None

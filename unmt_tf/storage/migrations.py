"""Brings what earlier releases stored up to date, in memory, when it is loaded.

Releases 0.1 and 0.2 both wrote format 1, which stores some
config keys under other names, and whose runs do not record the folders of their prepared data.
Nothing here writes a file.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256
from data_prep.common.options import DEFAULT_CACHE, DataOptions
from data_prep.stages.cache import PREPARED, is_complete, read_notices, short_hash
from unmt_tf.config.keys import baseline
from unmt_tf.evaluation.caveats import LATEST_WEIGHTS

Json = dict[str, Any]

# The current name of each key that format 1 stores under another.
RENAMED_KEYS = {
    "text.carry_names": "text.copy_names",
    "text.pieces": "text.vocabulary_size",
    "text.most_lines": "text.max_lines",
    "model.tables": "model.embeddings",
    "model.table_start": "model.embedding_init",
    "model.private_layers": "model.language_specific_layers",
    "model.private_attention_output": "model.language_specific_attention_output",
    "model.private_decoder": "model.language_specific_decoder",
    "reg.reading": "reg.variant",
    "train.most_passes": "train.max_passes",
}
_STORED_KEYS = {current: stored for stored, current in RENAMED_KEYS.items()}
# Format 1 has a caveat that names a user's file: "de: diary.txt seems to hold numbered lines".
_NAMED_FILES = re.compile(r"^(\S+: ).+ seems?(?= to hold )")
_OLD_LATEST_WEIGHTS = "nothing (the last weights)"
_BILINGUAL = ("dictionary", "parallel", "encoder")
_LEXICON_KEYS = (
    "method size stem spelling window refinements phrases vector_epochs temperature insertions "
    "unmatched"
).split()


def migrate_card(content: Json, folder: Path) -> Json:
    """Returns the content of the `model.json` in `folder` in the current format."""
    if content["format"] > 1 or not isinstance(content.get("model"), dict):
        return content
    shape = {
        RENAMED_KEYS.get(f"model.{key}", key).removeprefix("model."): value
        for key, value in content["model"].items()
    }
    card = content | {"model": shape, "caveats": _reworded(content.get("caveats", []))}
    if card.get("chosen_by") == _OLD_LATEST_WEIGHTS:
        card["chosen_by"] = LATEST_WEIGHTS
    result = folder.resolve().with_name("result.json")  # Only the run kept its best model's scores.
    if folder.resolve().name == "best" and result.is_file():
        card["scores"] = read_json(result).get("scores", {})
    return card


def _reworded(caveats: list[str]) -> list[str]:
    """Returns the caveats in today's words, and without the names of training files."""
    anonymous = (_NAMED_FILES.sub(r"\1the training text seems", caveat) for caveat in caveats)
    return [caveat.replace(_OLD_LATEST_WEIGHTS, LATEST_WEIGHTS) for caveat in anonymous]


def format_1_job_hash(values: Mapping[str, Any], text: object, code: list[str]) -> str:
    """Returns the hash that ends the name of a table's run in format 1.

    `values` are the keys that differ from the baseline, with files given by their paths. `text`
    identifies the corpus, and `code` has the hash of a user's regularizer, if there is one.
    """
    return short_hash([_renamed(values, _STORED_KEYS), text, *code])[:8]


def migrate_record(content: Json, run: Path, moved_cache: Path | None) -> Json:
    """Returns the content of `run.json` in the current format.

    The folders of the prepared data are looked for in the run's cache, and in `moved_cache`. If
    any is missing, the record names none, and the run prepares its data again when it resumes.
    """
    if content["format"] > 1:
        return content
    config = {**baseline(), **_renamed(content["config"], RENAMED_KEYS)}
    config.pop("recipe_version", None)
    if "cleaning" not in content.get("stages", {}):
        # Release 0.1 did no cleaning, and read every file as plain lines.
        config["data.clean"] = False
        if config["data.mono"]:
            config["data.mono_format"] = config["data.mono_format"] or ["lines"]
    record = {"config": config, "data": content["data"], "versions": content["versions"]}
    # `quick` was the default, and stood for `teacher` on a large text.
    if "-quick-" in run.name:
        has_teacher = config["lexicon.method"] == "teacher"
        record |= {"recipe": "teacher" if has_teacher else None, "is_automatic": True}
    for cache in [*_caches(config["data.cache"]), *filter(None, [moved_cache])]:
        if folders := _find_folders(cache, config, content, run):
            record |= {"cache": str(cache.absolute()), "prepared": folders}
            record["caveats"] = _caveats(cache, folders, content["data"], run)
            record["pretraining"] = _pretraining_name(config, content, folders, run)
    return record


def format_1_corpus_names(cache: Path, languages: list[str], text: object) -> set[str]:
    """Returns the names that format 1 may have given to the corpus folder of some raw files.

    `text` is their identity. With this, a run's files can be recognised though today's cleaning
    would drop other lines from them.
    """
    reports = cache.glob(f"{PREPARED}/cleaning-*/report.json")
    identities = [text, *([text, read_json(report)["changes"]] for report in reports)]
    return {f"corpus-{short_hash([1, [languages, identity]])}" for identity in identities}


def _renamed(values: Mapping[str, Any], names: Mapping[str, str]) -> Json:
    return {names.get(key, key): value for key, value in values.items()}


def _caches(setting: str) -> list[Path]:
    """Returns where a run's cache may be. Release 0.1 ignored XDG_CACHE_HOME."""
    folder = DataOptions(cache=setting).cache_folder
    return [Path(os.path.expanduser(setting)), folder] if setting == DEFAULT_CACHE else [folder]


def _find_folders(cache: Path, config: Json, content: Json, run: Path) -> Json | None:
    """Returns the run's prepared folders by their role, or None if the cache lacks any."""
    text_files = {name: digest for name, digest in content["data"].items() if "train." in name}
    for corpus in sorted(cache.glob(f"{PREPARED}/corpus-*")):
        if not all((corpus / name).is_file() for name in text_files):
            continue
        try:
            folders = _Format1Stages(corpus, config, content).folders(run)
        except OSError:  # A file that one of the names depends on is not there.
            continue
        paths = [corpus.with_name(name.partition("/")[0]) for name in folders.values()]
        if all(map(is_complete, paths)) and all(
            sha256(corpus / name) == digest
            for name, digest in content["data"].items()
            if (corpus / name).is_file()
        ):
            return folders
    return None


class _Format1Stages:
    """Computes the names that the stages of format 1 gave to what they made from one corpus."""

    def __init__(self, corpus: Path, config: Json, content: Json) -> None:
        self._corpus, self._config = corpus, config
        self._hashes, self._versions = content["data"], content.get("stages", {})
        self._languages = sorted(config["pair"].split("-"))
        self._text = self._name("text", corpus.name, *self._values("text.tokenizer text.min_count"))

    def folders(self, run: Path) -> dict[str, str]:
        """Returns the name of each folder that the run trains on, by its role."""
        if self._config["train.init"] is not None:
            folders = self._for_initial_model(run / "init")
        elif self._config["lexicon.method"] == "teacher":
            folders = self._from_teacher()
        else:
            folders = self._from_lexicon()
        if parallel := self._hashes.get("parallel"):
            folders["parallel"] = self._name("parallel", folders["pipeline"], parallel)
        return folders | {"corpus": self._corpus.name}

    def _name(self, stage: str, *inputs: object) -> str:
        return f"{stage}-{short_hash([self._versions.get(stage, 1), inputs])}"

    def _values(self, keys: str) -> list[object]:
        return [self._config[key] for key in keys.split()]

    def _bilingual(self) -> list[str]:
        """Returns the name of the folder of bilingual data in a list, or an empty list."""
        hashes = {key: self._hashes[key] for key in _BILINGUAL if key in self._hashes}
        encoded = []
        for language in self._languages if "encoder" in hashes else []:
            text = sha256(self._corpus.with_name(self._text) / f"cased.{language}")
            tokenizer = self._config["text.tokenizer"]
            encoded.append(self._name("encoder", language, tokenizer, text, hashes["encoder"]))
        return [self._name("given", self._text, hashes, *encoded)] if hashes else []

    def _for_initial_model(self, model: Path) -> dict[str, str]:
        by_language = [path for label in self._languages for path in model.glob(f"*.{label}.*")]
        files = [model / "pipeline.json", *sorted(by_language), *sorted(model.glob("vocabulary.*"))]
        folder = self._name("inherited", self._corpus.name, list(map(sha256, files)))
        folders = {"ids": folder, "pipeline": folder}
        if any(self._corpus.with_name(folder).glob("start.*")):
            folders["synthetic"] = folder
        return folders

    def _from_teacher(self) -> dict[str, str]:
        options = self._values("text.max_tokens teacher.rounds teacher.sentences")
        teacher = self._name("teacher", *(self._bilingual() or [self._text]), *options)
        folder = self._name("student", teacher, *self._values("text.vocabulary_size model.width"))
        folders = dict.fromkeys(["ids", "pipeline", "synthetic"], folder)
        return folders | {"embeddings": f"{folder}/embeddings.npy"}

    def _from_lexicon(self) -> dict[str, str]:
        config, vectors = self._config, self._vectors()
        rules = {key: config[f"text.{key}"] for key in ("lower", "categories")}
        rules["carry_names"] = config["text.copy_names"]
        kind = self._values("text.vocabulary text.vocabulary_size")
        # With public weights the name is another, so such a run prepares its data again.
        vocabulary = self._name("vocabulary", self._text, *kind, rules, None)
        options = {key: config[f"lexicon.{key}"] for key in _LEXICON_KEYS}
        limits = self._values("text.max_tokens text.max_lines")
        if "ids" in self._versions:
            insertions = options.pop("insertions")
            ids = self._name("ids", vocabulary, *limits)
            lexicon = self._name("lexicon", ids, vectors, options, *self._bilingual())
            monolingual = self._name("monolingual", ids, vectors)
            folders = {"ids": ids, "pipeline": lexicon if "lexicon" in self._versions else ids}
            if "synthetic" in self._versions:
                folders["synthetic"] = self._name("synthetic", lexicon, insertions)
        else:  # Release 0.1 wrote all of those into one folder.
            lexicon = monolingual = self._name("start", vocabulary, vectors, options, limits)
            folders = dict.fromkeys(["ids", "pipeline", "synthetic"], lexicon)
        if config["model.embedding_init"] == "vectors":
            folders["embeddings"] = f"{lexicon}/embeddings.npy"
        elif config["model.embedding_init"] == "monolingual":
            folders["embeddings"] = f"{monolingual}/monolingual.npy"
        return folders

    def _vectors(self) -> str:
        are_embeddings = self._config["model.embedding_init"] in ("vectors", "monolingual")
        width = self._config["model.width"] if are_embeddings else 128
        if files := {k: digest for k, digest in self._hashes.items() if k.startswith("vectors.")}:
            encoding = self._values("data.encoding data.encoding_errors")
            return self._name("vectors", self._text, width, files, encoding)
        return self._name("vectors", self._text, width, self._config["lexicon.vector_epochs"])


def _caveats(cache: Path, folders: Json, hashes: Json, run: Path) -> list[str]:
    """Returns the caveats of the run's data, which format 1 keeps only on the model's card."""
    try:
        card = read_json(run / "last" / "model.json")
        caveats = _reworded(card["caveats"])
        return [caveat for caveat in caveats if not caveat.startswith("the model fails")]
    except (OSError, UserError, KeyError):
        caveats = read_notices(cache / PREPARED / folders["pipeline"]).caveats
    if hashes.keys() & set(_BILINGUAL):
        caveats.append("this is not unsupervised: training had bilingual data")
    if any(name.startswith("vectors.") for name in hashes):
        caveats.append("the embeddings start from --vectors, so outside text was used")
    return caveats


def _pretraining_name(config: Json, content: Json, folders: Json, run: Path) -> str | None:
    """Returns the name that format 1 gave to the run's pre-training in the cache, if it has one."""
    if not config["pretraining.steps"]:
        return None
    kept = ("seed", "model.", "pretraining.", "train.label_smoothing", "train.buckets")
    not_hashed = ("data.", "teacher.", "parallel.", "recipe_version") + tuple(
        f"train.{key}"
        for key in "steps max_passes minutes packing sampled_softmax accumulation precision "
        "log_every checkpoint_every checkpoints_kept".split()
    )
    values = {}
    for key in _renamed(content["config"], RENAMED_KEYS):
        if key.startswith("optimizer."):
            values[key] = config[f"pretraining.{key}"]
        elif not key.startswith(not_hashed):
            values[key] = config[key] if key.startswith(kept) else baseline()[key]
    values |= {
        "pair": "-".join(sorted(config["pair"].split("-"))),
        "pretraining.weight": 1.0,
        "denoising.weight": 0.0,
        "back_translation.weight": 0.0,
        "reg.name": "none",
        "given vectors or weights": bool(config["data.vectors"] or config["data.pretrained"]),
    }
    data = (folders.get("embeddings") or folders["ids"]).partition("/")[0]
    initial_weights = sha256(run / "init" / "model.weights.h5") if config["train.init"] else None
    digest = short_hash([_renamed(values, _STORED_KEYS), data, initial_weights])
    return f"{config['pretraining.objective']}-{digest}"

"""Turns a request into the plan of a new run: its recipe, its config and its initial weights."""

import dataclasses
import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.corpora import is_close_pair
from data_prep.corpora.listing import list_files
from data_prep.corpora.user_files import read_parallel_text
from data_prep.lexicon.spelling.seed import CLOSE, closeness
from data_prep.pretrained import open_checkpoint
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.pipeline_files import (
    saved_edits_drafts,
    saved_languages,
    saved_reads_lexicon,
)
from unmt_tf.api.preparation import inspect_text, sample_words
from unmt_tf.config.checks import NO_DRAFTS_IN_STEP, generates_in_step
from unmt_tf.config.keys import to_flat
from unmt_tf.config.request import AUTO, CORRECTIONS_RECIPE, SMALL_TEXT_RECIPE, Request
from unmt_tf.config.schema import Config
from unmt_tf.storage.models import find_model, read_card

LARGE_TEXT_RECIPE, CLOSE_RECIPE, PARALLEL_RECIPE = "teacher", "related", "parallel"
AUTO_RECIPES = (  # all that `auto` may choose
    SMALL_TEXT_RECIPE,
    LARGE_TEXT_RECIPE,
    CLOSE_RECIPE,
    PARALLEL_RECIPE,
    CORRECTIONS_RECIPE,
)
MANY_PAIRS = 20_000  # From this many, the pairs give a better lexicon than monolingual text does.
# From this many words in each language, the teacher beats the recipe for small texts.
LONG_TEXT = 800_000
_WORDS_PER_NEWS_SENTENCE = 20
# A run on a tiny text still takes this many steps, since a model learns nothing in fewer.
_MIN_STEPS = 300
_MIN_CORRECTION_STEPS = 5  # A trained model would only memorise a few corrections in more.
# These keys do not affect the shapes of the weights, so they may differ from an initial model's.
_CHANGEABLE_MODEL_KEYS = ("dropout", "attention_dropout", "embedding_init", "frozen")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """What a new run will do.

    Attributes:
        request: The user's request, with a named recipe in the place of `auto`.
        config: The resolved config. `fit_length` may still shorten the run.
        initial_model: The model folder that `--init` stands for, if it was given.
    """

    request: Request
    config: Config
    initial_model: Path | None

    @property
    def recipe(self) -> str:
        """The name of the recipe, or of the user's recipe file."""
        return Path(self.request.recipe).stem


class _Inheritance(NamedTuple):
    """The config values that follow from the weights of `--init` or `--pretrained`."""

    origin: str
    required: dict[str, Any]
    suggested: dict[str, Any]


def make_plan(request: Request) -> Plan:
    """Resolves a request, and warns of settings that will not do what they seem to.

    `train`, `check`, `prepare` and `config` all call this, so they agree on the recipe.
    """
    request = with_initial_pair(request)
    if request.recipe == AUTO:
        request = dataclasses.replace(request, recipe=choose_recipe(request))
    request = with_closeness(request)
    config, initial_model = request.config, None
    if config.train.select == "dev" and config.data.mono and not config.data.dev:
        raise UserError("train.select=dev needs parallel text: give it with --dev")
    if config.train.init is not None:
        initial_model = find_model(config.train.init)
        config = _inheriting(request, _from_model(config, initial_model))
        if saved_reads_lexicon(initial_model) and generates_in_step(config):
            raise UserError(f"in {initial_model}, {NO_DRAFTS_IN_STEP}")
    elif config.data.pretrained:
        config = _inheriting(request, _from_public_weights(config, config.data.pretrained))
    request.log_warnings()
    return Plan(request, config, initial_model)


def with_initial_pair(request: Request) -> Request:
    """Returns the request with the languages of the model that corrections are for, by default."""
    if "pair" in request.flags or request.recipe not in (AUTO, CORRECTIONS_RECIPE):
        return request
    if not request.asks_for_corrections:
        return request
    pair = "-".join(saved_languages(find_model(request.flags["train.init"])))
    return dataclasses.replace(request, values={**request.values, "pair": pair})


def with_closeness(request: Request) -> Request:
    """Returns the request with the recipe's section for close languages, if that applies.

    That section has no lexicon and no word vectors, and is tuned for a new model. So it does not
    apply if the user's settings need either, or give the model weights to start from.
    """
    if request.is_close or not request.has_close_section:
        return request
    close = dataclasses.replace(request, is_close=True)
    config = request.config if _is_valid(request) else close.config
    data = config.data
    needs_lexicon = data.dictionary or data.encoder or _sets_lexicon(request)
    needs_vectors = data.vectors or config.model.gate or config.model.frozen
    if needs_lexicon or needs_vectors or data.pretrained or config.train.init is not None:
        return request
    return close if _is_close(config) else request


def with_required_section(request: Request) -> Request:
    """Returns the request with its closeness decided now, if it has no valid config before that.

    A setting may contradict a recipe, but not its section for close languages.
    """
    return request if _is_valid(request) else with_closeness(request)


def choose_recipe(request: Request) -> str:
    """Returns the recipe that `auto` stands for with this text."""
    config = request.config
    if request.asks_for_corrections:
        return CORRECTIONS_RECIPE
    if config.train.init is not None:
        model = find_model(config.train.init)
        own = CLOSE_RECIPE if saved_edits_drafts(model) else PARALLEL_RECIPE
        return own if saved_reads_lexicon(model) and _allows(request, own) else SMALL_TEXT_RECIPE
    if not config.data.via and _allows(request, CLOSE_RECIPE) and _is_close(config):
        log.info("The two languages are close, so training uses the recipe %r", CLOSE_RECIPE)
        return CLOSE_RECIPE
    if _allows(request, PARALLEL_RECIPE) and _has_many_pairs(config):
        log.info("There is much parallel text, so training uses the recipe %r", PARALLEL_RECIPE)
        return PARALLEL_RECIPE
    if not _allows(request, LARGE_TEXT_RECIPE) or not _is_long(config):
        return SMALL_TEXT_RECIPE
    log.info(
        "Each language has over %s words, so training uses the recipe %r",
        f"{LONG_TEXT:,}",
        LARGE_TEXT_RECIPE,
    )
    return LARGE_TEXT_RECIPE


def _allows(request: Request, recipe: str) -> bool:
    """Returns whether the recipe would honour every setting that the user gave."""
    if request.resolved_size != "small" or _sets_lexicon(request):
        return False
    return _is_valid(dataclasses.replace(request, recipe=recipe))


def _is_valid(request: Request) -> bool:
    try:
        _ = request.config
    except UserError:
        return False
    return True


def _sets_lexicon(request: Request) -> bool:
    return any(key.startswith("lexicon.") for key in request.flags)


def _has_many_pairs(config: Config) -> bool:
    return len(read_parallel_text(config.languages, config.data)[1]) >= MANY_PAIRS


def _is_close(config: Config) -> bool:
    """Returns whether the two languages spell enough of their common words alike."""
    if config.data.corpus or not config.data.mono:
        return is_close_pair(config.data.corpus, config.languages)
    return bool(_bytes_of_text(config.data)) and closeness(*sample_words(config)) >= CLOSE


def _is_long(config: Config) -> bool:
    """Returns whether each language has LONG_TEXT words. The text is read only if it may."""
    data = config.data
    if data.corpus == "wmt":
        return not data.sentences or data.sentences * _WORDS_PER_NEWS_SENTENCE >= LONG_TEXT
    if data.corpus or not data.mono:
        return data.corpus in ("novels", "sorbian")
    if _bytes_of_text(data) < 2 * LONG_TEXT:  # Even when compressed, a word takes over a byte.
        return False
    return min(size.words for size in inspect_text(config).kept.values()) >= LONG_TEXT


def _bytes_of_text(data: DataOptions) -> int:
    """Returns the size of the user's files, or 0 if one is missing, which preparation reports."""
    try:
        paths = [path for file in data.mono for path in list_files(file.path, file.language)[0]]
    except UserError:
        return 0
    return sum(path.stat().st_size for path in paths)


def _inheriting(request: Request, inheritance: _Inheritance) -> Config:
    """Returns the config with the inherited values, and refuses flags that contradict them."""
    config = request.config_inheriting(inheritance.suggested | inheritance.required)
    values = to_flat(config)
    for key, value in inheritance.required.items():
        if values[key] != value:
            raise UserError(
                f"{inheritance.origin} has {key}={value}, and further training cannot change that"
            )
    return config


def _from_model(config: Config, model: Path) -> _Inheritance:
    languages = saved_languages(model)
    if languages != config.languages:
        raise UserError(f"{model} is not for {config.pair}: give --pair {'-'.join(languages)}")
    card = read_card(model)
    required = {
        f"model.{key}": value
        for key, value in dataclasses.asdict(card.model).items()
        if key not in _CHANGEABLE_MODEL_KEYS
    }
    suggested = {"pretraining.steps": 0}
    # It can make its own synthetic sources from the first step. Drafts need the lexicon's faults.
    if card.translates and not saved_edits_drafts(model):
        suggested["back_translation.word_by_word"] = 0
    return _Inheritance(str(model), required, suggested)


def _from_public_weights(config: Config, source: str) -> _Inheritance:
    checkpoint = open_checkpoint(source, config.languages)
    layers = config.model.layers
    if layers > checkpoint.layers:
        raise UserError(f"{checkpoint.name} has {checkpoint.layers} layers: lower model.layers")
    log.info("Taking %d of the %d layers of %s", layers, checkpoint.layers, checkpoint.name)
    required = {f"model.{key}": value for key, value in checkpoint.model_settings.items()}
    required |= {"text.tokenizer": "moses", "text.vocabulary": "joint_bpe"}
    return _Inheritance(checkpoint.name, required, {"pretraining.steps": 0})


def fit_length(config: Config, data: Prepared) -> Config:
    """Returns the config, shortened if it would pass over the text more than `max_passes` times."""
    train, batch = config.train, config.back_translation
    if train.corrections and not data.parallel():  # A dictionary changes only the lexicon.
        return config
    if batch.batch_sentences:
        steps_per_pass = [len(text) / batch.batch_sentences for text in data.real()]
    else:
        steps_per_pass = [(len(text.ids) + len(text)) / batch.batch_tokens for text in data.real()]
    steps, fewest = train.steps, _MIN_CORRECTION_STEPS if train.corrections else _MIN_STEPS
    names = [f"{language} text" for language in data.languages]
    if config.is_supervised and config.parallel.batch_tokens:  # The pairs then decide the length.
        tokens = max(len(text.ids) + len(text) for _, text in data.parallel())
        steps_per_pass, names = [tokens / config.parallel.batch_tokens], ["parallel text"]
    if train.max_passes:
        steps = min(steps, max(fewest, math.ceil(train.max_passes * max(steps_per_pass))))
    passes = " and ".join(
        f"{steps / per_pass:.2g} passes over the {name}"
        for per_pass, name in zip(steps_per_pass, names, strict=True)
    )
    length = "--minutes" if train.minutes else "train.steps"
    note = f"; raise {length} to train on all of it" if steps < max(steps_per_pass) else ""
    log.info("The run has %s steps, which make %s%s", f"{steps:,}", passes, note)
    return config.with_steps(steps)

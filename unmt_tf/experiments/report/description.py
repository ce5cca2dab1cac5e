"""Describes a run in words, and shows its settings without paths or secrets."""

import json
from collections.abc import Iterable

import regex

from data_prep.common.options import LanguageFile
from data_prep.corpora.download import without_secrets
from unmt_tf.config.keys import to_flat
from unmt_tf.config.regularizers import NO_REGULARIZER
from unmt_tf.evaluation.baselines import BASELINE_PHRASES, baselines_of
from unmt_tf.experiments.report.history import History

# All of a path before its last part, after any leading `LANGUAGE=`.
_FOLDERS = regex.compile(r"(?s)^(?:[\w-]+=)?\K.*[/\\](?=[^/\\])")


def summary(run: History) -> list[str]:
    """Returns paragraphs that say what was trained on what, for how long, and how it scores."""
    return [f"{_about_text(run)} {_about_help(run)}", _about_training(run), _about_scores(run)]


def settings(run: History) -> dict[str, str]:
    """Returns each config value as JSON, by key.

    A mirror never shows its secrets. Unless the run `shows_private`, the mirror is left out and
    every other path is cut to its last part, under whichever key it stands.
    """

    def shown(value: object) -> object:
        if isinstance(value, list):
            return [shown(item) for item in value]
        is_hidden = isinstance(value, str) and not run.shows_private
        return _FOLDERS.sub("…/", value) if is_hidden else value

    values = {key: shown(value) for key, value in to_flat(run.config).items()}
    if mirror := run.config.data.mirror:
        values["data.mirror"] = without_secrets(mirror) if run.shows_private else "(not shown)"
    return {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}


def _about_text(run: History) -> str:
    data, (first, second) = run.config.data, run.config.languages
    origin = _file_names(run, data.mono) or f"the {data.corpus or 'demo'} corpus"
    opening = f"This model translates between {first} and {second}."
    if run.config.train.corrections:
        return f"{opening} It learned corrections, and had no monolingual text of its own."
    if not run.words:
        return f"{opening} Its monolingual text is {origin}; the run did not record its size."
    sizes = " and ".join(f"{count:,} words of {label}" for label, count in run.words.items())
    return f"{opening} Its monolingual text has {sizes}, from {origin}."


def _about_help(run: History) -> str:
    """Returns a sentence on all that the run learned from besides its monolingual text."""
    data = run.config.data
    inputs = {
        f"parallel text{f' through {data.via}' if data.via else ''}": _file_names(
            run, data.parallel
        ),
        "a dictionary": _file_name(run, data.dictionary),
        "a multilingual encoder": _file_name(run, data.encoder),
        "word vectors": _file_names(run, data.vectors),
        "pre-trained weights": _file_name(run, data.pretrained),
        "the weights of another model": _file_name(run, run.config.train.init),
    }
    used = [f"{kind} ({names})" for kind, names in inputs.items() if names]
    if not used:
        return "It was trained on no parallel text and no dictionary."
    return f"Training also used {' and '.join(used)}."


def _about_training(run: History) -> str:
    config, model = run.config, run.config.model
    has_regularizer = config.reg.name != NO_REGULARIZER
    method = [
        *([f"the recipe {run.recipe}"] if run.recipe else []),
        f"the regularizer {config.reg.name}" if has_regularizer else "no regularizer",
    ]
    text = (
        f"It is a Transformer with {model.layers} + {model.layers} layers of width {model.width}, "
        f"trained with {', '.join(method)} and seed {config.seed}. "
        f"It has taken {run.steps_done:,} of {config.train.steps:,} steps"
    )
    if not run.training_seconds:
        return f"{text}."
    duration = _duration(run.training_seconds)
    return f"{text} in {duration}, not counting data preparation and validation."


def _about_scores(run: History) -> str:
    if not run.is_finished:
        return "The run has not finished, so it has no scores yet."
    if not run.scores:
        return "The run has no test set, so it has no scores."
    data = run.config.data
    own = "the first run" if run.config.train.corrections else f"the {data.corpus or 'demo'} corpus"
    origin = _file_names(run, data.test) or data.test_set or own
    chosen_by = next(iter(run.scores.values()))["chosen_by"]
    sentences = [
        f"The weights were chosen by {chosen_by}, and scored on a test set of "
        f"{len(run.test_set[0]):,} sentence pairs from {origin}."
    ]
    for direction, scores in run.scores.items():
        baselines = " and ".join(
            f"{baseline['bleu']:.1f} for {BASELINE_PHRASES[key]}"
            for key, baseline in baselines_of(scores).items()
        )
        sentences.append(f"In {direction} BLEU is {scores['bleu']:.1f}, against {baselines}.")
    return " ".join(sentences)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _file_name(run: History, path: str | None) -> str:
    """Returns the last part of `path`, or all of it if the run `shows_private`."""
    return (path or "") if run.shows_private else _FOLDERS.sub("", path or "")


def _file_names(run: History, files: Iterable[LanguageFile]) -> str:
    return ", ".join(_file_name(run, str(file)) for file in files)

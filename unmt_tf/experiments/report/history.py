"""Reads what a run folder records about its training, as far as a report may show it."""

import json
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.common.lines import stored_lines
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.baselines import UNTRANSLATED
from unmt_tf.evaluation.scores import Scores, score
from unmt_tf.storage import runs

Curve = dict[int, float]  # a figure by training step
_SAMPLES = 3  # sentences shown in each direction
_SHOWN_VALIDATIONS = 6  # translations shown of each of those sentences, besides the last


@dataclass(frozen=True)
class SampleTranslation:
    """One validation sentence, and how the model translated it as training went on."""

    source: str
    outputs: dict[int, str]  # by step
    reference: str  # empty without a dev set


@dataclass(frozen=True)
class History:
    """Everything that the report shows of a run, except what needs the model's weights."""

    path: Path
    config: Config
    recipe: str | None  # None if the run did not record it
    words: dict[str, int]  # the size of each language's text; empty if the run did not record it
    curves: dict[str, Curve]  # by the figure's name, such as "dev_bleu/de-en"
    samples: dict[str, list[SampleTranslation]]  # by direction
    faults: dict[int, list[str]]  # by step
    is_finished: bool
    printed_result: str  # what the finished run printed; empty unless `shows_private`
    scores: dict[str, Scores]  # on the test set, by direction
    test_set: list[list[str]]  # the lines of each language, which are empty without a test set
    shows_private: bool  # whether lines of the training text and paths may be shown

    @property
    def steps_done(self) -> int:
        """The last step for which the run recorded a figure."""
        return max((step for curve in self.curves.values() for step in curve), default=0)

    @property
    def is_validated(self) -> bool:
        """Whether the run has had a validation or a spot check."""
        return any("round_trip" in name for name in self.curves)

    @property
    def training_seconds(self) -> float:
        """The time that the steps took, without data preparation and validation."""
        seconds, previous_step = 0.0, 0
        for step, speed in sorted(self.curves.get("steps_a_second", {}).items()):
            seconds += (step - previous_step) / speed
            previous_step = step
        return seconds


def read_history(run: Path, show_private: bool = False) -> History:
    """Returns the history of a run, which need not be finished.

    Without a dev set, a run validates on lines held out from its training text. Those are left
    out unless `show_private` is set, as is the run's printed result, which may quote them.
    """
    if not runs.has_record(run):
        raise UserError(f"{run} is not a run folder: check the path")
    record = runs.read_record(run)
    config = record.config
    curves = _read_curves([run / runs.METRICS, run / runs.SPEED])
    folders = _validation_folders(run, curves)
    has_dev_set = any("dev_bleu" in name for name in curves)
    texts = [_lines(run / runs.VALIDATION / f"source.{label}") for label in config.languages]

    samples = {}
    for direction in BOTH_DIRECTIONS:
        name, sources = direction.name(config.languages), texts[direction.source]
        outputs = {step: _lines(folder / f"{name}.txt") for step, folder in folders.items()}
        for step, lines in outputs.items():
            for measure, value in _output_statistics(sources, lines).items():
                curves[f"{measure}/{name}"][step] = value
        references = texts[direction.target] if has_dev_set else []
        samples[name] = (
            _samples(sources, outputs, references) if has_dev_set or show_private else []
        )

    result = read_json(run / runs.RESULT) if (run / runs.RESULT).exists() else {}
    test_set = [_lines(run / f"test.{label}") for label in config.languages]
    return History(
        path=run,
        config=config,
        recipe=record.recipe,
        words=record.words,
        curves=dict(curves),
        samples=samples,
        faults=_read_faults(folders),
        is_finished=bool(result),
        printed_result=result.get("text", "") if show_private else "",
        scores=_with_untranslated(result.get("scores", {}), config.languages, test_set),
        test_set=test_set,
        shows_private=show_private,
    )


def _read_curves(paths: list[Path]) -> defaultdict[str, Curve]:
    """Returns each figure in these files of JSON lines as a curve, by the figure's name."""
    curves = defaultdict[str, Curve](dict)
    for path in filter(Path.exists, paths):
        complete_lines = path.read_bytes().split(b"\n")[:-1]  # A live run may be writing the last.
        for line in complete_lines:
            try:
                figures = json.loads(line)
            except ValueError as error:
                raise UserError(f"{path} is damaged: {error}") from error
            for name in figures.keys() - {"step"}:
                curves[name][figures["step"]] = figures[name]
    return curves


def _validation_folders(run: Path, curves: dict[str, Curve]) -> dict[int, Path]:
    """Returns the folder of translations that each validation or spot check wrote, in step order.

    Where a step had both, the full validation is taken.
    """
    folders: dict[int, Path] = {}
    for kind, prefix in (("spot", "spot_round_trip"), ("step", "round_trip")):
        steps = {step for name in curves if name.startswith(prefix) for step in curves[name]}
        folders |= {step: run / runs.VALIDATION / f"{kind}-{step}" for step in steps}
    return dict(sorted(folders.items()))


def _read_faults(folders: dict[int, Path]) -> dict[int, list[str]]:
    paths = {step: folder / "faults.json" for step, folder in folders.items()}
    faults = {step: read_json(path) for step, path in paths.items() if path.exists()}
    return {step: found for step, found in faults.items() if found}


def _samples(
    sources: list[str], outputs_by_step: dict[int, list[str]], references: list[str]
) -> list[SampleTranslation]:
    """Returns the first few sources, each with its translations at evenly spaced steps."""
    steps = [step for step, lines in outputs_by_step.items() if lines]
    shown_steps = sorted({*steps[:: len(steps) // _SHOWN_VALIDATIONS + 1], *steps[-1:]})
    translated = min((len(outputs_by_step[step]) for step in shown_steps), default=0)
    return [
        SampleTranslation(
            source,
            outputs={step: outputs_by_step[step][index] for step in shown_steps},
            reference=references[index] if index < len(references) else "",
        )
        for index, source in enumerate(sources[: min(_SAMPLES, translated)])
    ]


def _output_statistics(sources: list[str], outputs: list[str]) -> dict[str, float]:
    """Returns the mean share of output words that are copied, and the mean ratio of lengths."""
    copied, length = [], []
    for source, output in zip(sources, outputs, strict=False):  # A spot check has fewer lines.
        read, written = Counter(source.lower().split()), Counter(output.lower().split())
        if read and written:
            copied.append((read & written).total() / written.total())
            length.append(written.total() / read.total())
    if not copied:
        return {}
    return {"copied": statistics.fmean(copied), "length": statistics.fmean(length)}


def _with_untranslated(
    results: dict[str, Scores], languages: list[str], test_set: list[list[str]]
) -> dict[str, Scores]:
    """Returns stored scores with the untranslated baseline, which is scored now if it is absent."""
    for direction in BOTH_DIRECTIONS:
        scores = results.get(direction.name(languages))
        sources, references = test_set[direction.source], test_set[direction.target]
        if scores and UNTRANSLATED not in scores and sources:
            language = languages[direction.target]
            scores[UNTRANSLATED] = score(sources, [references], language, is_normalised=True)
    return results


def _lines(path: Path) -> list[str]:
    return list(stored_lines(path)) if path.exists() else []

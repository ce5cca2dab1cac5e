"""A table's file, and the runs that fill it."""

import functools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from data_prep.corpora import BUILT_IN, open_corpus
from data_prep.errors import UserError
from data_prep.options import DataOptions
from data_prep.stages.cache import short_hash
from unmt_tf.config.compose import find_file, read_yaml, to_flat
from unmt_tf.config.schema import Config
from unmt_tf.runs.request import Request

Metric = Literal["bleu", "chrf", "ter", "bleu_tok", "bleu_tok_lc", "bleu_paper"]
_SOME = msgspec.Meta(min_length=1)


class Row(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    recipe: str = "quick"
    reg: str = "none"
    set: dict[str, Any] = {}
    published: dict[Metric, dict[str, float]] = {}  # by direction


class Table(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    pairs: Annotated[list[str], _SOME]
    groups: Annotated[list[Annotated[list[Row], _SOME]], _SOME]  # Each opens with its baseline.
    metrics: Annotated[tuple[Metric, ...], _SOME] = ("bleu_tok_lc",)
    published_on: str = "other text"
    set: dict[str, Any] = {}  # for every row, unless the row has its own value


def read_table(name: str) -> Table:
    """`name` is that of a built-in table, or a YAML file."""
    if name == "6":
        raise UserError("Table 6 is of speed, which needs interleaved runs: use make bench")
    path = find_file("table", name)
    try:
        return msgspec.convert(read_yaml(path), Table, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is not a table: {error}") from error


@dataclass(frozen=True)
class Job:
    """One run. Its name follows from its config and its text, so that tables share runs."""

    name: str
    arguments: Sequence[str] = field(compare=False)  # of `train`


@dataclass(frozen=True)
class Line:
    """A row on one pair, with a job for each seed."""

    row: Row
    pair: str
    corpus: str
    jobs: Sequence[Job]
    baseline: "Line | None"


def lines_of(table: Table, asked: Request, seeds: int) -> Iterator[Line]:
    """`asked` has the user's size, pair, text and keys, which hold for every row."""
    for pair in [asked.values["pair"]] if "pair" in asked.values else table.pairs:
        data = _data_keys(pair, asked)
        for group in table.groups:
            baseline = None
            for row in group:
                keys = table.set | row.set | data
                values = [keys | {"seed": seed} for seed in range(1, seeds + 1)]
                requests = [
                    Request(row.recipe, asked.resolved_size, row.reg, own, asked.assignments)
                    for own in values
                ]
                corpus = data.get("data.corpus", "your own text")
                line = Line(row, pair, corpus, list(map(_job, requests)), baseline)
                baseline = baseline or line
                yield line


def jobs_of(lines: Sequence[Line]) -> list[Job]:
    """Pair by pair and seed by seed, so that each comparison is whole as early as it can be."""
    pairs = list(dict.fromkeys(line.pair for line in lines))
    found = [((pairs.index(x.pair), seed), job) for x in lines for seed, job in enumerate(x.jobs)]
    return list(dict.fromkeys(job for _, job in sorted(found, key=lambda each: each[0])))


def _data_keys(pair: str, asked: Request) -> dict[str, Any]:
    values = {**asked.values, "pair": pair}
    if "data.mono" in values:
        if "data.test" not in values:
            raise UserError("a table needs scores: give parallel text with --test")
        return values
    in_multi30k = any(other in pair.split("-") for other in BUILT_IN["multi30k"])
    default = "wmt" if asked.size == "paper" else "multi30k" if in_multi30k else "demo"
    if values.setdefault("data.corpus", default) == "demo":
        values.pop("data.mirror", None)  # It serves the table's other pairs.
    return values


@functools.cache
def _text_identity(languages: tuple[str, ...], data: DataOptions) -> Any:
    return open_corpus(languages, data).identity()


def _job(request: Request) -> Job:
    config, defaults = request.config(), to_flat(Config())
    if config.seed != request.values["seed"]:
        raise UserError("a table sets each run's seed: give their number with --seeds")
    # Only keys off their default count, so that a later version's new keys rename no run.
    keys = {k: v for k, v in to_flat(config).items() if v != defaults[k] and k != "pair"}
    for key in ("corpus", "mirror", "mono", "dev", "test", "cache"):
        keys.pop(f"data.{key}", None)
    digest = short_hash([keys, _text_identity(tuple(config.languages), config.data)])[:8]
    arguments = [f"--recipe={request.recipe}", f"--size={request.size}", f"--reg={request.reg}"]
    for key, value in request.values.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        arguments.append(f"--set={key}={text}")
    arguments += [f"--set={each}" for each in request.assignments]
    return Job(f"{request.default_run().name}-{digest}", arguments)

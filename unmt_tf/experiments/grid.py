"""A table's file, and the runs that fill it."""

import functools
import itertools
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.corpora import has_pair, open_corpus
from data_prep.stages.cache import short_hash
from unmt_tf.config.files import find_file, read_yaml
from unmt_tf.config.keys import to_flat, to_json, values_to_hash
from unmt_tf.config.regularizers import FILES, name_of
from unmt_tf.config.request import AUTO, SMALL_TEXT_RECIPE, Request
from unmt_tf.config.schema import Config
from unmt_tf.storage.inputs import file_hashes, initial_model_hash, regularizer_hash
from unmt_tf.storage.migrations import format_1_job_hash

Metric = Literal["bleu", "chrf", "ter", "bleu_tok", "bleu_tok_lc", "bleu_paper"]
Resolver = Callable[[Request], Request]
_NOT_EMPTY = msgspec.Meta(min_length=1)
# A job's name has the hash of its text in place of these keys.
_UNHASHED_KEYS = (
    "pair",
    "data.corpus",
    "data.mirror",
    "data.mono",
    "data.dev",
    "data.test",
    "data.cache",
)
_NOT_OF_A_ROW = ("pair", "seed", "data.corpus")  # A row and its baseline must share them.
log = logging.getLogger(__name__)


class Row(msgspec.Struct, forbid_unknown_fields=True):
    """One system of a table. `set` has its config keys, and `published` the paper's scores."""

    name: str
    recipe: str = SMALL_TEXT_RECIPE
    reg: str = "none"
    set: dict[str, Any] = {}
    published: dict[Metric, dict[str, float]] = {}  # by direction


Group = Annotated[list[Row], _NOT_EMPTY]  # It opens with its baseline.


class Table(msgspec.Struct, forbid_unknown_fields=True):
    """The content of a table's YAML file."""

    title: str
    pairs: Annotated[list[str], _NOT_EMPTY]
    groups: Annotated[list[Group], _NOT_EMPTY]
    metrics: Annotated[tuple[Metric, ...], _NOT_EMPTY] = ("bleu_tok_lc",)
    published_on: str = "other text"
    set: dict[str, Any] = {}  # for every row, unless the row has its own value


def read_table(name: str) -> Table:
    """Returns the built-in table of that name, or the table in that YAML file."""
    if name == "6":
        raise UserError("Table 6 measures speed, which needs interleaved runs: use make bench")
    path = find_file("table", name)
    try:
        table = msgspec.convert(read_yaml(path), Table, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is not a table: {error}") from error
    for row in itertools.chain(*table.groups):
        if row.recipe == AUTO:
            raise UserError(
                f"row {row.name!r} must name its recipe, so that all runs have the same"
            )
        for key in row.set.keys() & _NOT_OF_A_ROW:
            log.warning("%s in row %r has no effect: all rows of a table share it", key, row.name)
    return table


def with_regularizers(table: Table, names: Sequence[str]) -> Table:
    """Returns the table with a row in each group for each regularizer that no row names yet.

    The new row is the group's baseline with that regularizer.
    """
    named = {name_of(row.reg) for group in table.groups for row in group}
    new = [name for name in dict.fromkeys(names) if name not in named]
    groups = [
        [*group, *(Row(f"{group[0].name} + {n}", group[0].recipe, n, group[0].set) for n in new)]
        for group in table.groups
    ]
    return msgspec.structs.replace(table, groups=groups)


@dataclass(frozen=True)
class Job:
    """One run of a table.

    Attributes:
        name: It follows from the resolved config and the content of every file, so tables share
            equal runs, and a changed input gives a new run.
        arguments: The flags of `train` that make the run.
        config: The config that those flags give.
        migrated_from: The name under which a table of an earlier format would hold the run.
    """

    name: str
    arguments: Sequence[str] = field(compare=False)
    config: Config = field(compare=False)
    migrated_from: str = field(compare=False)


@dataclass(frozen=True)
class PairRow:
    """A row on one language pair, with a job for each seed."""

    row: Row
    pair: str
    corpus: str
    jobs: Sequence[Job]
    baseline: "PairRow | None"


def expand_rows(table: Table, common: Request, seeds: int, resolve: Resolver) -> Iterator[PairRow]:
    """Yields each row of the table on each pair, with its jobs.

    `common` has the user's size, pair, text and keys, which hold for every row. `resolve` adds to
    a row's request what follows from the text, as `train` will.
    """
    pairs = [common.values["pair"]] if "pair" in common.values else table.pairs
    hasher = _Hasher()
    for pair in pairs:
        data_keys = _data_keys(pair, common, table.set.get("data.corpus"))
        corpus = data_keys.get("data.corpus", "your own text")
        for group in table.groups:
            baseline = None
            for row in group:
                keys = table.set | row.set | data_keys
                jobs = [
                    _job(row, keys | {"seed": seed}, common, hasher, resolve)
                    for seed in range(1, seeds + 1)
                ]
                expanded = PairRow(row, pair, corpus, jobs, baseline)
                baseline = baseline or expanded
                yield expanded


def jobs_of(rows: Sequence[PairRow]) -> list[Job]:
    """Returns the jobs by pair and then by seed, so that each comparison is complete early."""
    jobs: list[Job] = []
    for pair in dict.fromkeys(row.pair for row in rows):
        for of_one_seed in zip(*(row.jobs for row in rows if row.pair == pair), strict=True):
            jobs += of_one_seed
    return list(dict.fromkeys(jobs))


def _data_keys(pair: str, common: Request, tables_corpus: str | None) -> dict[str, Any]:
    """Returns the keys that choose the text for one pair of a table."""
    values = {**common.values, "pair": pair}
    if "data.mono" in values:
        if "data.test" not in values:
            raise UserError("a table needs scores: give parallel text with --test")
        return values
    if tables_corpus:
        values.setdefault("data.corpus", tables_corpus)
    elif common.size == "paper":
        values.setdefault("data.corpus", "wmt")
    else:
        corpora = (name for name in ("multi30k", "sorbian") if has_pair(name, pair.split("-")))
        values.setdefault("data.corpus", next(corpora, "demo"))
    if values["data.corpus"] == "demo":
        values.pop("data.mirror", None)  # It serves the table's other pairs.
    return values


class _Hasher:
    """Hashes the inputs of a table's jobs, and reads each file only once for all of them."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, DataOptions], tuple[object, dict[str, str]]] = {}
        self._initial_model_hash = functools.cache(initial_model_hash)

    def hashes(self, config: Config) -> tuple[str, str]:
        """Returns the hash in a job's name, and the one that the earlier format had there."""
        key = config.pair, config.data
        if key not in self._texts:
            corpus = open_corpus(config.languages, config.data)
            self._texts[key] = corpus.identity(), file_hashes(config)
        text, files = self._texts[key]
        if config.train.init is not None:
            files = files | {"train.init": self._initial_model_hash(config.train.init)}
        values = {k: v for k, v in to_flat(config).items() if k not in _UNHASHED_KEYS}
        values = values_to_hash(values)
        code = list(filter(None, [regularizer_hash(config.reg.name)]))
        # A dictionary without a header is read in the order of the pair.
        order = [config.pair] if config.data.dictionary else []
        digest = short_hash([values | files, text, *code, *order])[:8]
        return digest, format_1_job_hash(values, text, code)


def _job(
    row: Row, values: dict[str, Any], common: Request, hasher: _Hasher, resolve: Resolver
) -> Job:
    reg = name_of(row.reg)
    request = resolve(Request(row.recipe, common.resolved_size, reg, values, common.assignments))
    config = request.config
    if config.seed != values["seed"]:
        raise UserError("a table sets each run's seed: give their number with --seeds")
    arguments = [f"--recipe={row.recipe}", f"--size={request.size}", f"--reg={FILES.get(reg, reg)}"]
    for key, value in to_json(values).items():
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        arguments.append(f"--set={key}={written}")
    arguments += [f"--set={assignment}" for assignment in request.assignments]
    name, earlier_name = (f"{request.run_name}-{digest}" for digest in hasher.hashes(config))
    return Job(name, arguments, config, earlier_name)

"""A table's file, and the runs that fill it."""

import functools
import itertools
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.options import DataOptions
from data_prep.corpora import BUILT_IN, open_corpus
from data_prep.stages.cache import short_hash
from unmt_tf.config.aliases import with_current_names, with_released_names
from unmt_tf.config.files import find_file, read_yaml
from unmt_tf.config.keys import defaults, to_flat, to_json
from unmt_tf.config.regularizers import FILES, name_of
from unmt_tf.config.request import DEFAULT_RECIPE, Request

Metric = Literal["bleu", "chrf", "ter", "bleu_tok", "bleu_tok_lc", "bleu_paper"]
_NOT_EMPTY = msgspec.Meta(min_length=1)
# A job's name has the hash of its text in place of these, and the keys that the version decides.
_UNHASHED_KEYS = (
    "recipe_version",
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
    name: str
    recipe: str = DEFAULT_RECIPE
    reg: str = "none"
    set: dict[str, Any] = {}
    published: dict[Metric, dict[str, float]] = {}  # by direction


Group = Annotated[list[Row], _NOT_EMPTY]  # It opens with its baseline.


class Table(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    pairs: Annotated[list[str], _NOT_EMPTY]
    groups: Annotated[list[Group], _NOT_EMPTY]
    metrics: Annotated[tuple[Metric, ...], _NOT_EMPTY] = ("bleu_tok_lc",)
    published_on: str = "other text"
    set: dict[str, Any] = {}  # for every row, unless the row has its own value


def read_table(name: str) -> Table:
    """`name` is that of a built-in table, or a YAML file."""
    if name == "6":
        raise UserError("Table 6 is of speed, which needs interleaved runs: use make bench")
    path = find_file("table", name)
    try:
        table = msgspec.convert(read_yaml(path), Table, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is not a table: {error}") from error
    for row in itertools.chain(*table.groups):
        for key in row.set.keys() & _NOT_OF_A_ROW:
            log.warning("%s in row %r has no effect: all rows of a table share it", key, row.name)
    return table


def with_regularizers(table: Table, names: Sequence[str]) -> Table:
    """For each that no row names, every group gains its baseline with that regularizer."""
    named = {name_of(row.reg) for group in table.groups for row in group}
    new = [name for name in dict.fromkeys(names) if name not in named]
    groups = [
        [*group, *(Row(f"{group[0].name} + {n}", group[0].recipe, n, group[0].set) for n in new)]
        for group in table.groups
    ]
    return msgspec.structs.replace(table, groups=groups)


@dataclass(frozen=True)
class Job:
    """One run. Its name follows from its config and its text, so that tables share runs."""

    name: str
    arguments: Sequence[str] = field(compare=False)  # of `train`


@dataclass(frozen=True)
class PairRow:
    """A row on one language pair, with a job for each seed."""

    row: Row
    pair: str
    corpus: str
    jobs: Sequence[Job]
    baseline: "PairRow | None"


def expand_rows(table: Table, common: Request, seeds: int) -> Iterator[PairRow]:
    """`common` has the user's size, pair, text and keys, which hold for every row."""
    pairs = [common.values["pair"]] if "pair" in common.values else table.pairs
    table_keys = with_current_names(table.set)
    for pair in pairs:
        data_keys = _data_keys(pair, common, table_keys.get("data.corpus"))
        corpus = data_keys.get("data.corpus", "your own text")
        for group in table.groups:
            baseline = None
            for row in group:
                keys = table_keys | with_current_names(row.set) | data_keys
                jobs = [_job(row, keys | {"seed": seed}, common) for seed in range(1, seeds + 1)]
                expanded = PairRow(row, pair, corpus, jobs, baseline)
                baseline = baseline or expanded
                yield expanded


def jobs_of(rows: Sequence[PairRow]) -> list[Job]:
    """Pair by pair and seed by seed, so that each comparison is whole as early as it can be."""
    jobs: list[Job] = []
    for pair in dict.fromkeys(row.pair for row in rows):
        for of_one_seed in zip(*(row.jobs for row in rows if row.pair == pair), strict=True):
            jobs += of_one_seed
    return list(dict.fromkeys(jobs))


def _data_keys(pair: str, common: Request, tables_corpus: str | None) -> dict[str, Any]:
    values = {**common.values, "pair": pair}
    if "data.mono" in values:
        if "data.test" not in values:
            raise UserError("a table needs scores: give parallel text with --test")
        return values
    if tables_corpus:
        values.setdefault("data.corpus", tables_corpus)
    elif common.size == "paper":
        values.setdefault("data.corpus", "wmt")
    elif set(pair.split("-")) & set(BUILT_IN["multi30k"]):
        values.setdefault("data.corpus", "multi30k")
    else:
        values.setdefault("data.corpus", "demo")
    if values["data.corpus"] == "demo":
        values.pop("data.mirror", None)  # It serves the table's other pairs.
    return values


@functools.cache
def _text_identity(languages: tuple[str, ...], data: DataOptions) -> Any:
    return open_corpus(languages, data).identity()


def _job(row: Row, values: dict[str, Any], common: Request) -> Job:
    reg = name_of(row.reg)
    request = Request(row.recipe, common.resolved_size, reg, values, common.assignments)
    config = request.config
    if config.seed != values["seed"]:
        raise UserError("a table sets each run's seed: give their number with --seeds")
    # Only keys off their default count, so that a later version's new keys rename no run.
    changed = {
        key: value
        for key, value in to_flat(config).items()
        if value != defaults()[key] and key not in _UNHASHED_KEYS
    }
    text = _text_identity(tuple(config.languages), config.data)
    code = [sha256(FILES[reg].path)] if reg in FILES else []  # An edit makes it another run.
    digest = short_hash([with_released_names(changed), text, *code])[:8]

    arguments = [f"--recipe={row.recipe}", f"--size={request.size}", f"--reg={FILES.get(reg, reg)}"]
    for key, value in to_json(values).items():
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        arguments.append(f"--set={key}={written}")
    arguments += [f"--set={assignment}" for assignment in request.assignments]
    return Job(f"{request.run_name}-{digest}", arguments)

"""The parallel stage: the user's sentence pairs as a model's ids, for each direction."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.common.messages import Notices, progress
from data_prep.corpora.bilingual import BilingualInputs, TextPair
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.stages.cache import Stage
from data_prep.stages.settings import Settings
from data_prep.tokenization.tokenizers import Tokenizer
from data_prep.vocabulary.codec import Encoded
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import is_placeholder

STAGE = Stage("parallel", "encoding the parallel sentences")
# Longer pairs are dropped, since one of them would lengthen every batch.
_MAX_TOKENS = 100


class ParallelIds(NamedTuple):
    """The parallel sentences of one direction, which match number for number."""

    sources: Sentences
    targets: Sentences


def run(settings: Settings, pairs_folder: Path, inputs: BilingualInputs) -> Path | None:
    """Returns the stage's folder, or None if the user gave no parallel sentences."""
    if not inputs.sentences:
        return None
    return STAGE.run(
        settings.cache,
        [pairs_folder.name, inputs.hashes["parallel"]],
        lambda folder: _write(folder, TextPipeline.load(pairs_folder), inputs.sentences),
    )


def _write(folder: Path, pipeline: TextPipeline, sentences: Sequence[TextPair]) -> Notices:
    pairs = [
        pair
        for lines in progress(sentences, "parallel", "pairs")
        for pair in segment_pairs(lines, pipeline.tokenizers)
    ]
    kept = [pair for pair in pairs if max(map(len, pair)) <= _MAX_TOKENS]
    if not kept:
        raise UserError(f"--parallel has no pair within {_MAX_TOKENS} tokens: give sentences")
    for direction in BOTH_DIRECTIONS:
        encoded = [_encode(pair, number, pipeline, direction) for number, pair in enumerate(kept)]
        for side, path in enumerate(_paths(folder, direction.target)):
            write_sentences(path, (pair[side] for pair in encoded))
    dropped = len(pairs) - len(kept)
    return Notices(
        [f"{len(kept):,} parallel segments; {dropped:,} over {_MAX_TOKENS} tokens dropped"]
    )


def load_parallel(folder: Path, target: int) -> ParallelIds:
    """Returns the pairs that translate into the language with the index `target`."""
    return ParallelIds(*map(Sentences, _paths(folder, target)))


def _paths(folder: Path, target: int) -> list[Path]:
    return [folder / f"sources.{target}", folder / f"targets.{target}"]


def segment_pairs(lines: TextPair, tokenizers: Sequence[Tokenizer]) -> Iterator[TokenPair]:
    """Splits two lines into pairs of sentences. If their counts differ, the lines are one pair."""
    sides = []
    for line, tokenizer in zip(lines, tokenizers, strict=True):
        segments = tokenizer.segments(tokenizer.tokenize(line), _MAX_TOKENS)
        sides.append([tokens for tokens in segments if any(map(str.isalnum, "".join(tokens)))])
    first, second = sides
    if len(first) == len(second):
        yield from zip(first, second, strict=True)
    elif first and second:
        yield list(itertools.chain(*first)), list(itertools.chain(*second))


def _encode(
    pair: TokenPair, number: int, pipeline: TextPipeline, direction: Direction
) -> tuple[list[int], list[int]]:
    """Returns the source's and the target's ids, with the source's placeholders in the target.

    A placeholder of the target that has no counterpart in the source is left out.
    """
    source = pipeline.encode(pair[direction.source], direction, number)
    target = pipeline.codecs[direction.target].encode(pair[direction.target], number)
    partners = iter(_partners(source, pipeline.copies(source, direction), target.copied))
    target_ids = [next(partners) if is_placeholder(i) else i for i in target.ids]
    return source.ids, [token_id for token_id in target_ids if token_id is not None]


def _partners(source: Encoded, copies: list[str], targets: list[str]) -> list[int | None]:
    """Returns the source's placeholder that stands for each of the target's copied tokens.

    `copies` is the text that each of the source's placeholders would put into a translation. A
    token of `targets` takes the placeholder with the same text, or else the first one left over.
    """
    free = list(zip(filter(is_placeholder, source.ids), map(str.lower, copies), strict=True))
    partners: list[int | None] = []
    for token in targets:
        match = next((entry for entry in free if entry[1] == token.lower()), None)
        if match:
            free.remove(match)
        partners.append(match[0] if match else None)
    left_over = (placeholder for placeholder, _ in free)
    return [next(left_over, None) if partner is None else partner for partner in partners]

"""Holds the decoder's hypotheses, in one stack for each number of source words translated."""

from typing import NamedTuple

import numpy as np

from data_prep.common.compiled import NO_KEY, Record, Records, compiled, compiled_inner, extend_key
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.language_model import STATE

HYPOTHESIS = np.dtype(
    [
        ("score", np.float32),  # The score of the words translated so far.
        ("priority", np.float32),  # The score plus the future cost.
        ("coverage", np.int64),  # One bit for each source word that is translated.
        ("state", STATE),  # The language model's state.
        ("signature", np.uint64),  # It is equal for hypotheses that can be recombined.
        ("start", np.int32),  # The start and the end of the last source phrase.
        ("end", np.int32),
        ("option", np.int32),  # That phrase's translation, as an index into the phrase table.
        ("parent", np.int32),  # The place of the previous hypothesis in its stack.
    ],
    align=True,
)


class Stacks(NamedTuple):
    """The stacks of one sentence. Stack n holds hypotheses that have translated n source words."""

    hypotheses: Records  # [stacks, beam]
    sizes: Ints  # How many hypotheses each stack holds.
    floors: Floats  # For each stack, the priority that a hypothesis must beat to be kept.
    threshold: float  # A stack's floor is at most this far below its best priority.


@compiled
def new_stacks(count: int, beam: int, threshold: float) -> Stacks:
    """Returns `count` empty stacks, each with room for `beam` hypotheses."""
    hypotheses = np.zeros((count, beam), HYPOTHESIS)
    return Stacks(hypotheses, np.zeros(count, np.int64), np.full(count, -np.inf), threshold)


@compiled_inner
def push(stacks: Stacks, covered: int, hypothesis: Record) -> None:
    """Adds a copy of `hypothesis` to the stack `covered`, if it is good enough.

    It competes with a hypothesis of the same signature (recombination) or, if the stack is full,
    with the worst one (histogram pruning). It must also beat the stack's floor (threshold pruning).
    """
    if hypothesis.priority <= stacks.floors[covered]:
        return
    hypothesis.signature = _signature(hypothesis)
    stack, size = stacks.hypotheses[covered], stacks.sizes[covered]
    place = 0
    while place < size and stack[place].signature != hypothesis.signature:
        place += 1
    if place == len(stack):
        place = _worst(stack)
    if place == size:
        stacks.sizes[covered] += 1
    elif stack[place].priority >= hypothesis.priority:
        return
    stack[place] = hypothesis

    floor = max(stacks.floors[covered], hypothesis.priority - stacks.threshold)
    if stacks.sizes[covered] == len(stack):
        floor = max(floor, stack[_worst(stack)].priority)
    stacks.floors[covered] = floor


@compiled
def best_first(stacks: Stacks, covered: int) -> Ints:
    """Returns the places of the hypotheses in the stack `covered`, by falling priority."""
    return np.argsort(-stacks.hypotheses[covered, : stacks.sizes[covered]].priority)


@compiled_inner
def _signature(hypothesis: Record) -> np.uint64:
    """Returns a hash of everything that the score of a hypothesis's continuation depends on."""
    history = NO_KEY
    for key in hypothesis.state.keys:
        history += key
    return extend_key(extend_key(history, hypothesis.coverage), hypothesis.end)


@compiled_inner
def _worst(stack: Records) -> int:
    """Returns the place of the hypothesis with the lowest priority in a full stack."""
    worst = 0
    for place in range(1, len(stack)):
        if stack[place].priority < stack[worst].priority:
            worst = place
    return worst

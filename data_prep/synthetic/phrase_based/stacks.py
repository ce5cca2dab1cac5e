"""The decoder's hypotheses, in one stack for each number of source words translated."""

from typing import NamedTuple

import numpy as np

from data_prep.common.compiled import NO_KEY, Record, Records, compiled, compiled_inner, extend_key
from data_prep.common.id_arrays import Floats, Ints
from data_prep.synthetic.phrase_based.language_model import STATE

HYPOTHESIS = np.dtype(
    [
        ("score", np.float32),
        ("priority", np.float32),  # the score plus the future cost
        ("coverage", np.int64),  # a bit for each source word translated
        ("state", STATE),  # the language model's
        ("signature", np.uint64),  # equal in hypotheses that can be recombined
        ("start", np.int32),  # of the last source phrase
        ("end", np.int32),
        ("option", np.int32),  # that phrase's translation
        ("parent", np.int32),  # the hypothesis before it, by its place in its stack
    ],
    align=True,
)


class Stacks(NamedTuple):
    hypotheses: Records  # [stacks, beam]
    sizes: Ints
    floors: Floats  # the priority that a hypothesis must beat to be worth keeping
    threshold: float  # how far below a stack's best priority its floor is, at most


@compiled
def new_stacks(count: int, beam: int, threshold: float) -> Stacks:
    hypotheses = np.zeros((count, beam), HYPOTHESIS)
    return Stacks(hypotheses, np.zeros(count, np.int64), np.full(count, -np.inf), threshold)


@compiled_inner
def push(stacks: Stacks, covered: int, hypothesis: Record) -> None:
    """Adds a copy to stack `covered`, with recombination, histogram and threshold pruning."""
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
    """The places of a stack's hypotheses, in order of priority."""
    return np.argsort(-stacks.hypotheses[covered, : stacks.sizes[covered]].priority)


@compiled_inner
def _signature(hypothesis: Record) -> np.uint64:
    """A hash of all that the score of a continuation depends on."""
    history = NO_KEY
    for key in hypothesis.state.keys:
        history += key
    return extend_key(extend_key(history, hypothesis.coverage), hypothesis.end)


@compiled_inner
def _worst(stack: Records) -> int:
    worst = 0
    for place in range(1, len(stack)):
        if stack[place].priority < stack[worst].priority:
            worst = place
    return worst

"""Phrase-based stack decoding, as in Moses (Koehn 2010, chapter 6).

Scores are log probabilities, so higher is better. That goes for future costs too.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_prep.common.compiled import (
    NO_KEY,
    Ids,
    Record,
    Records,
    compiled,
    compiled_inner,
    extend_key,
    find_entry,
)
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY, UNKNOWN
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, Masks
from data_prep.synthetic.phrase_based.language_model import LanguageModel, advance
from data_prep.synthetic.phrase_based.phrase_extraction import MAX_PHRASE, PADDING, span_mask
from data_prep.synthetic.phrase_based.phrase_scores import DecoderPhraseTable
from data_prep.synthetic.phrase_based.stacks import HYPOTHESIS, Stacks, best_first, new_stacks, push

MAX_WORDS = 60  # in a sentence, whose coverage must fit the bits of an integer
_THREADS = 2
_MAX_CONTEXT_GAIN = 4.0  # Context seldom lifts an option further above its estimate.


class System(NamedTuple):
    """All that translates in one direction."""

    table: DecoderPhraseTable  # It must have an option for UNKNOWN, which words without one get.
    model: LanguageModel  # of the target language, with the weight 1
    is_reordering_barrier: NDArray[np.bool_]  # of each source word: nothing is reordered across it


class DecoderSettings(NamedTuple):
    beam: int = 5  # hypotheses in a stack
    threshold: float = 7.0  # A hypothesis this far below its stack's best is pruned.
    distortion_limit: int = 5  # how far beyond the first untranslated word a phrase may start
    distortion_weight: float = 0.6  # the cost of jumping over one word


class _Sentence(NamedTuple):
    words: Ids
    options: Ints  # [start, length - 1, 2]: the range of each span's options in the table
    future_costs: Floats  # [start, end]: the best estimate for translating each span


def decode(ids: Ids, system: System, search: DecoderSettings) -> Aligned:
    """Translates sentences with EDGE around them."""
    edges = np.flatnonzero(ids == BOUNDARY)
    if np.diff(edges).max(initial=0) - 1 > MAX_WORDS:
        raise ValueError(f"The decoder takes sentences of at most {MAX_WORDS} words")
    cuts = edges[np.linspace(0, len(edges) - 1, _THREADS + 1).astype(int)]
    parts = [ids[start : end + 1] for start, end in zip(cuts, cuts[1:], strict=False)]
    with ThreadPoolExecutor(_THREADS) as pool:
        translated = list(pool.map(lambda part: _decode_all(part, system, search), parts))
    target = np.concatenate([ids[:1], *(part.target[1:] for part in translated)])
    masks = np.concatenate([np.zeros(1, np.int64), *(part.masks[1:] for part in translated)])
    return Aligned(ids, target, masks)


@compiled
def _decode_all(ids: Ids, system: System, search: DecoderSettings) -> Aligned:
    target = np.full(MAX_PHRASE * len(ids), BOUNDARY, np.int32)
    masks = np.zeros(len(target), np.int64)
    filled = 1
    edges = np.flatnonzero(ids == BOUNDARY)
    for number in range(len(edges) - 1):
        words = ids[edges[number] + 1 : edges[number + 1]]
        options = _collect_options(words, system.table)
        sentence = _Sentence(words, options, _future_costs(options, system.table))
        path = _best_path(_fill_stacks(sentence, system, search))
        filled += _write_path(path, system.table, target[filled:], masks[filled:]) + 1
    return Aligned(ids, target[:filled].copy(), masks[:filled].copy())


@compiled
def _collect_options(words: Ids, table: DecoderPhraseTable) -> Ints:
    options = np.zeros((len(words), MAX_PHRASE, 2), np.int32)
    for start in range(len(words)):
        key = NO_KEY
        for last, word in enumerate(words[start : start + MAX_PHRASE]):
            key = extend_key(key, word)
            entry = find_entry(table.sources, key)
            if last == 0 and entry.key == NO_KEY:
                entry = find_entry(table.sources, extend_key(NO_KEY, UNKNOWN))
            options[start, last, 0], options[start, last, 1] = entry.first, entry.end
    return options


@compiled
def _future_costs(options: Ints, table: DecoderPhraseTable) -> Floats:
    """A span's best estimate is that of its first phrase plus that of the rest."""
    length = len(options)
    costs = np.full((length + 1, length + 1), -np.inf, np.float32)
    np.fill_diagonal(costs, 0)
    for start in range(length - 1, -1, -1):
        for middle in range(start + 1, min(start + MAX_PHRASE, length) + 1):
            best_option, options_end = options[start, middle - start - 1]
            if best_option < options_end:
                estimate = table.options[best_option].estimate
                for end in range(middle, length + 1):
                    costs[start, end] = max(costs[start, end], estimate + costs[middle, end])
    return costs


@compiled
def _fill_stacks(sentence: _Sentence, system: System, search: DecoderSettings) -> Stacks:
    stacks = new_stacks(len(sentence.words) + 1, search.beam, search.threshold)
    scratch = np.zeros(1, HYPOTHESIS)
    advance(system.model, scratch[0].state, BOUNDARY)
    push(stacks, 0, scratch[0])
    for covered in range(len(sentence.words)):
        for place in best_first(stacks, covered):
            if stacks.hypotheses[covered, place].priority < stacks.floors[covered]:
                break
            _expand(stacks, covered, place, sentence, system, search, scratch)
    return stacks


@compiled_inner
def _expand(
    stacks: Stacks,
    covered: int,
    place: int,
    sentence: _Sentence,
    system: System,
    search: DecoderSettings,
    scratch: Records,
) -> None:
    """Extends one hypothesis by each source phrase that may come next, and each of its options."""
    parent, length = stacks.hypotheses[covered, place], len(sentence.words)
    gap = _first_gap(parent.coverage)
    for start in range(gap, min(gap + search.distortion_limit + 1, length)):
        for end in range(start + 1, min(start + MAX_PHRASE, length) + 1):
            if parent.coverage & span_mask(start, end):
                break
            if start > gap and _has_wall(sentence.words[gap:end], system):
                break
            first_option, options_end = sentence.options[start, end - start - 1]
            if first_option == options_end:
                continue
            coverage = parent.coverage | span_mask(start, end)
            now_covered = covered + end - start
            score = parent.score - search.distortion_weight * abs(start - parent.end)
            future_cost = _future_cost(coverage, gap, sentence)
            if start > gap:  # The jump back is still to pay.
                future_cost -= search.distortion_weight * (end - gap)

            for number in range(first_option, options_end):
                option, child = system.table.options[number], scratch[0]
                needed = stacks.floors[now_covered] - future_cost - score
                if option.estimate + _MAX_CONTEXT_GAIN < needed:
                    break
                scratch[0] = parent
                gain = _score_option(option, system.model, child.state, needed)
                if now_covered == length:
                    gain += advance(system.model, child.state, BOUNDARY)
                child.score, child.priority = score + gain, score + gain + future_cost
                child.coverage, child.start, child.end = coverage, start, end
                child.option, child.parent = number, place
                push(stacks, now_covered, child)


@compiled_inner
def _first_gap(coverage: int) -> int:
    gap = 0
    while coverage >> gap & 1:
        gap += 1
    return gap


@compiled_inner
def _has_wall(words: Ids, system: System) -> bool:
    for word in words:  # noqa: SIM110 (Numba compiles no generator expressions)
        if system.is_reordering_barrier[word]:
            return True
    return False


@compiled_inner
def _future_cost(coverage: int, gap: int, sentence: _Sentence) -> float:
    """The sum over the untranslated spans, none of which starts before `gap`."""
    cost, start, position = 0.0, gap, gap
    while coverage >> position:
        if coverage >> position & 1:
            cost += sentence.future_costs[start, position]
            start = position + 1
        position += 1
    return cost + sentence.future_costs[start, len(sentence.words)]


@compiled_inner
def _score_option(option: Record, model: LanguageModel, state: Record, needed: float) -> float:
    """With the language model's score, and advancing its state. Gives up below `needed`."""
    score = option.score
    for word in option.words:
        if word == PADDING:
            break
        if score < needed:
            return -np.inf
        score += advance(model, state, word)
    return score


@compiled
def _best_path(stacks: Stacks) -> Records:
    """The hypotheses that lead to the best complete one, in order."""
    covered = len(stacks.sizes) - 1
    path = np.zeros(covered, HYPOTHESIS)
    place, first = best_first(stacks, covered)[0], covered
    while covered > 0:
        hypothesis = stacks.hypotheses[covered, place]
        first -= 1
        path[first] = hypothesis
        covered -= hypothesis.end - hypothesis.start
        place = hypothesis.parent
    return path[first:]


@compiled_inner
def _write_path(path: Records, table: DecoderPhraseTable, target: Ids, masks: Masks) -> int:
    """Returns the number of words written."""
    length = 0
    for hypothesis in path:
        option = table.options[hypothesis.option]
        for j, word in enumerate(option.words):
            if word != PADDING:
                target[length] = word
                masks[length] = np.int64(option.masks[j]) << hypothesis.start
                length += 1
    return length

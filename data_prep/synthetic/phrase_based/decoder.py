"""Translates with a phrase table and a language model, by stack decoding (Koehn 2010, chapter 6).

A hypothesis is a translation of some of a sentence's words, which its `coverage` marks with one bit
each. An option is one translation of a source phrase. All scores are log probabilities, so higher
is better, even for what Koehn calls future costs.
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
from data_prep.common.cores import usable_cores
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY, UNKNOWN
from data_prep.lexicon.language_model import LanguageModel, advance
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, Masks
from data_prep.synthetic.phrase_based.phrase_extraction import MAX_PHRASE, PADDING, span_mask
from data_prep.synthetic.phrase_based.phrase_table import DecoderPhraseTable
from data_prep.synthetic.phrase_based.stacks import HYPOTHESIS, Stacks, best_first, new_stacks, push

MAX_WORDS = 60  # The longest sentence. Its words must fit the bits of one 64-bit integer.
# Context seldom lifts an option further than this above its estimate, so worse options are skipped.
# A higher value misses fewer translations, and is slower.
_MAX_CONTEXT_GAIN = 4.0


class System(NamedTuple):
    """Everything that is needed to translate in one direction."""

    table: DecoderPhraseTable  # A word that has no option gets those of UNKNOWN, which must exist.
    model: LanguageModel  # The target language's model. Its score has the weight 1.
    is_reordering_barrier: NDArray[np.bool_]  # For each source word: nothing may move across it.


class DecoderSettings(NamedTuple):
    """Limits on the search. Wider limits find better-scoring translations, but take longer."""

    beam: int = 5  # The number of hypotheses in a stack.
    threshold: float = 7.0  # A hypothesis this far below its stack's best is pruned.
    distortion_limit: int = 5  # How far beyond the first untranslated word a phrase may start.
    distortion_weight: float = 0.6  # The cost of jumping over one word.


class _Sentence(NamedTuple):
    """A source sentence, with what is computed for it before the search."""

    words: Ids
    options: Ints  # [start, length - 1, 2]: the range of each span's options in the table.
    future_costs: Floats  # [start, end]: the best estimated score for translating each span.


def decode(ids: Ids, system: System, settings: DecoderSettings) -> Aligned:
    """Translates a flat array of sentences, and returns them with their aligned translations.

    Raises ValueError if a sentence has more than MAX_WORDS words.
    """
    boundaries = np.flatnonzero(ids == BOUNDARY)
    if np.diff(boundaries).max(initial=0) - 1 > MAX_WORDS:
        raise ValueError(f"The decoder takes sentences of at most {MAX_WORDS} words")
    threads = usable_cores()  # Sentences are independent, so this does not change the result.
    cuts = boundaries[np.linspace(0, len(boundaries) - 1, threads + 1).astype(int)]
    parts = [ids[start : end + 1] for start, end in zip(cuts, cuts[1:], strict=False)]
    with ThreadPoolExecutor(threads) as pool:
        translated = list(pool.map(lambda part: _decode_all(part, system, settings), parts))
    target = np.concatenate([ids[:1], *(part.target[1:] for part in translated)])
    masks = np.concatenate([np.zeros(1, np.int64), *(part.masks[1:] for part in translated)])
    return Aligned(ids, target, masks)


@compiled
def _decode_all(ids: Ids, system: System, settings: DecoderSettings) -> Aligned:
    """Translates a flat array of sentences one after another, in the calling thread."""
    target = np.full(MAX_PHRASE * len(ids), BOUNDARY, np.int32)
    masks = np.zeros(len(target), np.int64)
    filled = 1
    boundaries = np.flatnonzero(ids == BOUNDARY)
    for number in range(len(boundaries) - 1):
        words = ids[boundaries[number] + 1 : boundaries[number + 1]]
        options = _collect_options(words, system.table)
        sentence = _Sentence(words, options, _future_costs(options, system.table))
        path = _best_path(_fill_stacks(sentence, system, settings))
        filled += _write_path(path, system.table, target[filled:], masks[filled:]) + 1
    return Aligned(ids, target[:filled].copy(), masks[:filled].copy())


@compiled
def _collect_options(words: Ids, table: DecoderPhraseTable) -> Ints:
    """Looks up every span of a sentence in the table, and returns `_Sentence.options`."""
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
    """Returns `_Sentence.future_costs`, by dynamic programming.

    A span's estimate is that of its first phrase plus that of the rest, for the best such split.
    """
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
def _fill_stacks(sentence: _Sentence, system: System, settings: DecoderSettings) -> Stacks:
    """Searches for translations of a sentence. The last stack then holds the complete ones."""
    stacks = new_stacks(len(sentence.words) + 1, settings.beam, settings.threshold)
    scratch = np.zeros(1, HYPOTHESIS)
    advance(system.model, scratch[0].state, BOUNDARY)
    push(stacks, 0, scratch[0])
    for covered in range(len(sentence.words)):
        for place in best_first(stacks, covered):
            if stacks.hypotheses[covered, place].priority < stacks.floors[covered]:
                break
            _expand(stacks, covered, place, sentence, system, settings, scratch)
    return stacks


@compiled_inner
def _expand(
    stacks: Stacks,
    covered: int,
    place: int,
    sentence: _Sentence,
    system: System,
    settings: DecoderSettings,
    scratch: Records,
) -> None:
    """Extends a hypothesis by every option of every source phrase that may come next.

    The hypothesis is at `place` in the stack `covered`. `scratch` has room for one hypothesis,
    because this function cannot allocate.
    """
    parent, length = stacks.hypotheses[covered, place], len(sentence.words)
    gap = _first_gap(parent.coverage)
    for start in range(gap, min(gap + settings.distortion_limit + 1, length)):
        for end in range(start + 1, min(start + MAX_PHRASE, length) + 1):
            if parent.coverage & span_mask(start, end):
                break
            if start > gap and _has_barrier(sentence.words[gap:end], system):
                break
            first_option, options_end = sentence.options[start, end - start - 1]
            if first_option == options_end:
                continue
            coverage = parent.coverage | span_mask(start, end)
            now_covered = covered + end - start
            score = parent.score - settings.distortion_weight * abs(start - parent.end)
            future_cost = _future_cost(coverage, gap, sentence)
            if start > gap:  # The jump back to the gap has yet to be paid for.
                future_cost -= settings.distortion_weight * (end - gap)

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
    """Returns the position of the first source word that is not yet translated."""
    gap = 0
    while coverage >> gap & 1:
        gap += 1
    return gap


@compiled_inner
def _has_barrier(words: Ids, system: System) -> bool:
    """Returns whether any of `words` is a reordering barrier."""
    for word in words:  # noqa: SIM110 (Numba compiles no generator expressions)
        if system.is_reordering_barrier[word]:
            return True
    return False


@compiled_inner
def _future_cost(coverage: int, gap: int, sentence: _Sentence) -> float:
    """Returns the summed future costs of all untranslated spans. None starts before `gap`."""
    cost, start, position = 0.0, gap, gap
    while coverage >> position:
        if coverage >> position & 1:
            cost += sentence.future_costs[start, position]
            start = position + 1
        position += 1
    return cost + sentence.future_costs[start, len(sentence.words)]


@compiled_inner
def _score_option(option: Record, model: LanguageModel, state: Record, needed: float) -> float:
    """Returns an option's score plus the language model's, and advances `state` over its words.

    It returns −inf early once the score has fallen below `needed`.
    """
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
    """Returns the hypotheses that lead to the best complete translation, in order."""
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
    """Writes a path's target words and their alignment masks, and returns how many there are."""
    length = 0
    for hypothesis in path:
        option = table.options[hypothesis.option]
        for j, word in enumerate(option.words):
            if word != PADDING:
                target[length] = word
                masks[length] = np.int64(option.masks[j]) << hypothesis.start
                length += 1
    return length

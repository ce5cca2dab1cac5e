"""Known words that stand in for those beyond the vocabulary, found by their spelling."""

import numpy as np

from data_prep.common.compiled import Ids, compiled
from data_prep.common.id_arrays import Ints
from data_prep.common.messages import progress
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, ClosedVocabularyText
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, Masks
from data_prep.synthetic.phrase_based.decoder import MAX_WORDS, DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING
from data_prep.vocabulary.speller import Speller


def find_stand_ins(language: ClosedVocabularyText) -> Ids:
    """[forms of the text, 2]: a compound's two parts, or PADDING and one word, perhaps UNKNOWN."""
    forms = language.text.forms
    stand_ins = np.full((len(forms), 2), PADDING, np.int32)
    stand_ins[:, 1] = language.closed(np.arange(len(forms), dtype=np.int32))
    first = len(SPECIAL_FORMS)
    speller = Speller(forms[first : language.size], language.counts[first:].tolist())
    for word in progress(range(language.size, len(forms)), "Spelling rare words", "words"):
        if found := speller.stand_ins(forms[word]):
            stand_ins[word, -len(found) :] = [first + number for number in found]
    return stand_ins


def decode_with_stand_ins(
    ids: Ids, stand_ins: Ids, system: System, search: DecoderSettings
) -> Aligned:
    """Translates the stand-ins of `ids`, and aligns the result to `ids` themselves."""
    replaced, offsets = _replace(ids, stand_ins)
    pairs = decode(replaced, system, search)
    return Aligned(ids, pairs.target, _original_masks(pairs, offsets))


@compiled
def _replace(ids: Ids, stand_ins: Ids) -> tuple[Ids, Ints]:
    """The stand-ins, and where in its sentence the word is that each stands for."""
    replaced, offsets = np.full(2 * len(ids), BOUNDARY, np.int32), np.zeros(2 * len(ids), np.int32)
    edges = np.flatnonzero(ids == BOUNDARY)
    filled = 1
    for number in range(len(edges) - 1):
        words = ids[edges[number] + 1 : edges[number + 1]]
        room = MAX_WORDS - len(words)
        for offset, word in enumerate(words):
            first_part, last_part = stand_ins[word]
            if first_part != PADDING and room > 0:
                replaced[filled], offsets[filled] = first_part, offset
                filled += 1
                room -= 1
            replaced[filled], offsets[filled] = last_part, offset
            filled += 1
        filled += 1
    return replaced[:filled], offsets[:filled]


@compiled
def _original_masks(pairs: Aligned, offsets: Ints) -> Masks:
    masks = np.zeros_like(pairs.masks)
    source_edges = np.flatnonzero(pairs.source == BOUNDARY)
    sentence = -1
    for position, word in enumerate(pairs.target):
        if word == BOUNDARY:
            sentence += 1
            continue
        for i, offset in enumerate(
            offsets[source_edges[sentence] + 1 : source_edges[sentence + 1]]
        ):
            if pairs.masks[position] >> i & 1:
                masks[position] |= 1 << offset
    return masks

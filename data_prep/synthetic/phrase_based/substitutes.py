"""Replaces words outside the teacher's vocabulary by known words that are spelled like them."""

import numpy as np

from data_prep.common.compiled import Ids, compiled
from data_prep.common.id_arrays import Ints
from data_prep.common.messages import progress
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, ClosedVocabularyText
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, Masks
from data_prep.synthetic.phrase_based.decoder import MAX_WORDS, DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING
from data_prep.vocabulary.speller import Speller


def find_substitutes(language: ClosedVocabularyText) -> Ids:
    """Returns the [forms, 2] ids that the decoder reads in place of each form of the text.

    A row holds the two parts of a compound, or PADDING and a single word. A word in the vocabulary
    stands for itself, and a word with no substitute becomes UNKNOWN.
    """
    forms = language.text.forms
    substitutes = np.full((len(forms), 2), PADDING, np.int32)
    substitutes[:, 1] = language.with_unknown(np.arange(len(forms), dtype=np.int32))
    first = len(SPECIAL_FORMS)
    speller = Speller(forms[first : language.size], language.counts[first:].tolist())
    for word in progress(range(language.size, len(forms)), "Spelling rare words", "words"):
        if found := speller.substitutes(forms[word]):
            substitutes[word, -len(found) :] = [first + number for number in found]
    return substitutes


def decode_with_substitutes(
    ids: Ids, substitutes: Ids, system: System, settings: DecoderSettings
) -> Aligned:
    """Translates a flat array of sentences, with each word replaced by its `substitutes` first.

    The translations are aligned to the original `ids`.
    """
    replaced, offsets = _replace(ids, substitutes)
    pairs = decode(replaced, system, settings)
    return Aligned(ids, pairs.target, _original_masks(pairs, offsets))


@compiled
def _replace(ids: Ids, substitutes: Ids) -> tuple[Ids, Ints]:
    """Returns the replaced sentences, and each new word's position in its original sentence.

    A compound keeps only its last part if the sentence would otherwise exceed MAX_WORDS.
    """
    replaced, offsets = np.full(2 * len(ids), BOUNDARY, np.int32), np.zeros(2 * len(ids), np.int32)
    boundaries = np.flatnonzero(ids == BOUNDARY)
    filled = 1
    for number in range(len(boundaries) - 1):
        words = ids[boundaries[number] + 1 : boundaries[number + 1]]
        room = MAX_WORDS - len(words)
        for offset, word in enumerate(words):
            first_part, last_part = substitutes[word]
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
    """Returns alignment masks that point to the original words, given the offsets of `_replace`."""
    masks = np.zeros_like(pairs.masks)
    source_boundaries = np.flatnonzero(pairs.source == BOUNDARY)
    sentence = -1
    for position, word in enumerate(pairs.target):
        if word == BOUNDARY:
            sentence += 1
            continue
        start, end = source_boundaries[sentence] + 1, source_boundaries[sentence + 1]
        for i, offset in enumerate(offsets[start:end]):
            if pairs.masks[position] >> i & 1:
                masks[position] |= 1 << offset
    return masks

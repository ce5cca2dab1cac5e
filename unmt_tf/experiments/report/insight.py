"""Loads a run's model to show its lexicon, and how Algorithm 1 aligns its synthetic pairs."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.symbols import FIRST_SUBWORD
from unmt_tf.experiments.report.history import History
from unmt_tf.model.saving import LoadedModel, load_model
from unmt_tf.regularizers.alignment import align
from unmt_tf.regularizers.base import Side
from unmt_tf.translation.learned_lexicon import learned_lexicon
from unmt_tf.translation.markup.passage_translation import Segment
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend
from unmt_tf.translation.translator import Translator

# The frequency ranks of the words shown: the commonest, and a few from each rarer band.
_RANKS = [*range(12), *range(100, 108), *range(500, 506), *range(1500, 1504)]
_ALIGNMENTS = 2  # shown in each direction


@dataclass(frozen=True)
class PairAlignment:
    """The subwords of a real sentence and of its translation, and the links between them."""

    synthetic: list[str]
    real: list[str]
    links: list[tuple[int, int]]  # a position in `synthetic`, and one in `real`


class LexiconRow(NamedTuple):
    """A word with its translation before and after training."""

    rank: int  # by frequency, from 1
    word: str
    initial: str  # its translation in the initial lexicon, if there is one
    learned: str  # its nearest word in the model's embeddings


@dataclass(frozen=True)
class Insight:
    """The parts of the report that come from a run's saved model."""

    caveats: tuple[str, ...]
    alignments: list[PairAlignment]
    lexicons: dict[str, list[LexiconRow]]  # by direction


def look_into(folder: Path, history: History) -> Insight:
    """Returns the insight into the model in `folder`, which the run of `history` trained.

    It aligns the history's samples, or lines of the test set if it has none that may be shown.
    """
    loaded = load_model(folder)
    translator = Translator(loaded.pipeline, TensorFlowBackend(loaded.model))
    alignments, lexicons = [], {}
    for direction in BOTH_DIRECTIONS:
        name = direction.name(loaded.pipeline.languages)
        lines = [sample.source for sample in history.samples[name]]
        lines = lines or history.test_set[direction.source][:_ALIGNMENTS]
        translations = translator.translate_in_detail(lines, direction)
        first_segments = [found.segments[0] for found in translations if found.segments]
        answered = [segment for segment in first_segments if segment.output_ids]
        for segment in answered[:_ALIGNMENTS]:
            alignments.append(_alignment(loaded, segment, direction, history.config.reg.csls_k))
        lexicons[name] = _lexicon_rows(loaded, direction)
    return Insight(loaded.card.caveats, alignments, lexicons)


def _alignment(
    loaded: LoadedModel, segment: Segment, direction: Direction, csls_k: int
) -> PairAlignment:
    """Aligns a segment's translation with its source by Algorithm 1."""
    embeddings, codecs = loaded.model.embeddings, loaded.pipeline.codecs
    synthetic = Side.look_up(tf.constant([segment.output_ids]), embeddings.encoder_vectors())
    real = Side.look_up(tf.constant([segment.source_ids]), embeddings.decoder_vectors())
    aligned = align(synthetic, real, csls_k)[0].numpy().tolist()
    return PairAlignment(
        synthetic=_subwords(codecs[direction.target], segment.output_ids),
        real=_subwords(codecs[direction.source], segment.source_ids),
        links=[(i, j) for i, j in enumerate(aligned) if synthetic.mask[0, i]],
    )


def _subwords(codec: Codec, ids: list[int]) -> list[str]:
    """Returns the subword of each id for display, and a box for each placeholder."""
    subwords = (codec.subwords[i - codec.first_id] if i >= FIRST_SUBWORD else "□" for i in ids)
    return [subword.replace(GLUE, "").strip() for subword in subwords]


def _lexicon_rows(loaded: LoadedModel, direction: Direction) -> list[LexiconRow]:
    """Returns a row for each of `_RANKS` that the source language's vocabulary reaches."""
    learned = learned_lexicon(loaded.model, loaded.pipeline, direction)
    initial = loaded.pipeline.lexicons[direction.source]
    words = [word for word in learned if word.isalpha()]
    rows = []
    for rank in _RANKS:
        if rank < len(words):
            word = words[rank]
            before = initial.translate(word).strip(GLUE) if initial.words else ""
            rows.append(LexiconRow(rank + 1, word, before, learned[word].strip(GLUE)))
    return rows

"""What a run's model has learned: its lexicon, and how Algorithm 1 aligns its synthetic pairs."""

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

_RANKS = [*range(12), *range(100, 108), *range(500, 506), *range(1500, 1504)]  # of words shown
_ALIGNMENTS = 2  # of each direction


@dataclass(frozen=True)
class PairAlignment:
    synthetic: list[str]
    real: list[str]
    links: list[tuple[int, int]]


class LexiconRow(NamedTuple):
    rank: int
    word: str
    initial: str  # its translation in the initial lexicon, if there is one
    learned: str


@dataclass(frozen=True)
class Insight:
    caveats: tuple[str, ...]
    alignments: list[PairAlignment]
    lexicons: dict[str, list[LexiconRow]]  # by direction


def look_into(folder: Path, history: History) -> Insight:
    loaded = load_model(folder)
    translator = Translator(loaded.pipeline, TensorFlowBackend(loaded.model))
    alignments, lexicons = [], {}
    for direction in BOTH_DIRECTIONS:
        name = direction.name(loaded.pipeline.languages)
        lines = [sample.source for sample in history.samples[name]]
        translations = translator.translate_in_detail(lines, direction)
        first_segments = [found.segments[0] for found in translations if found.segments]
        for segment in [segment for segment in first_segments if segment.output_ids][:_ALIGNMENTS]:
            alignments.append(_alignment(loaded, segment, direction, history.config.reg.csls_k))
        lexicons[name] = _lexicon_rows(loaded, direction)
    return Insight(loaded.card.caveats, alignments, lexicons)


def _alignment(
    loaded: LoadedModel, segment: Segment, direction: Direction, k: int
) -> PairAlignment:
    embeddings, codecs = loaded.model.embeddings, loaded.pipeline.codecs
    synthetic = Side.look_up(tf.constant([segment.output_ids]), embeddings.encoder_vectors())
    real = Side.look_up(tf.constant([segment.source_ids]), embeddings.decoder_vectors())
    aligned = align(synthetic, real, k)[0].numpy().tolist()
    return PairAlignment(
        synthetic=_subwords(codecs[direction.target], segment.output_ids),
        real=_subwords(codecs[direction.source], segment.source_ids),
        links=[(i, j) for i, j in enumerate(aligned) if synthetic.mask[0, i]],
    )


def _subwords(codec: Codec, ids: list[int]) -> list[str]:
    subwords = (codec.subwords[i - codec.first_id] if i >= FIRST_SUBWORD else "□" for i in ids)
    return [subword.replace(GLUE, "").strip() for subword in subwords]


def _lexicon_rows(loaded: LoadedModel, direction: Direction) -> list[LexiconRow]:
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

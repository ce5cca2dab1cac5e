"""What a run's model has learned: its lexicon, and how Algorithm 1 aligns its synthetic pairs."""

from dataclasses import dataclass
from pathlib import Path

import tensorflow as tf

from data_prep.text.codec import Codec
from data_prep.text.symbols import FIRST_PIECE
from data_prep.text.tokens import GLUE
from unmt_tf.models.folder import load_model
from unmt_tf.models.lexicon import learned_lexicon
from unmt_tf.regularizers.alignment import align
from unmt_tf.regularizers.base import Side
from unmt_tf.reporting.history import History
from unmt_tf.translator import Translator

_RANKS = [*range(12), *range(100, 108), *range(500, 506), *range(1500, 1504)]  # of words shown


@dataclass(frozen=True)
class Alignment:
    synthetic: list[str]
    real: list[str]
    links: list[tuple[int, int]]


@dataclass(frozen=True)
class Insight:
    caveats: tuple[str, ...]
    alignments: list[Alignment]
    # By direction: a word's rank, the word, and its translation at the start and in the model.
    lexicons: dict[str, list[tuple[int, str, str, str]]]


def _shown(codec: Codec, ids: list[int]) -> list[str]:
    pieces = (codec.pieces[each - codec.first_id] if each >= FIRST_PIECE else "□" for each in ids)
    return [piece.replace(GLUE, "").strip() for piece in pieces]


def look_into(folder: Path, history: History) -> Insight:
    model, pipeline, card = load_model(folder)
    translator, embeddings = Translator(model, pipeline, card.search), model.embeddings
    alignments, lexicons = [], {}
    for origin, (direction, samples) in enumerate(history.samples.items()):
        own, other = pipeline.codecs[origin], pipeline.codecs[1 - origin]
        lines = [sample.source for sample in samples]
        found = translator.translate_in_detail(lines, 1 - origin, beam=1)
        stretches = [s for each in found for s in each.stretches[:1] if s.output_ids]
        for stretch in stretches[:2]:
            synthetic = Side.look_up(
                tf.constant([stretch.output_ids]), embeddings.encoder_vectors()
            )
            real = Side.look_up(tf.constant([stretch.source_ids]), embeddings.decoder_vectors())
            best = align(synthetic, real, history.config.reg.csls_k)[0].numpy().tolist()
            links = [(i, j) for i, j in enumerate(best) if synthetic.mask[0, i]]
            words = _shown(other, stretch.output_ids), _shown(own, stretch.source_ids)
            alignments.append(Alignment(*words, links))
        learned, start = learned_lexicon(model, pipeline, 1 - origin), pipeline.glossaries[origin]
        ranked = [word for word in learned if word.isalpha()]
        lexicons[direction] = [
            (rank + 1, word, start.translate(word).strip(GLUE), learned[word].strip(GLUE))
            for rank in _RANKS
            for word in ranked[rank : rank + 1]
        ]
    return Insight(card.caveats, alignments, lexicons)

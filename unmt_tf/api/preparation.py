"""Runs the data stages that a config needs."""

from pathlib import Path

from data_prep.corpora import open_corpus
from data_prep.corpora.base import Corpus
from data_prep.errors import UserError
from data_prep.stages.prepare import Needs, prepare, prepare_for_model, prepare_with_teacher
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config


def prepare_data(
    config: Config, initial_model: Path | None = None, corpus: Corpus | None = None
) -> Prepared:
    """`initial_model` brings its own vocabulary. `corpus` is the config's, if already open."""
    corpus = corpus or open_corpus(config.languages, config.data)
    if initial_model is None and config.lexicon.method == "teacher":
        cache, width = config.data.cache_folder, config.model.width
        return prepare_with_teacher(
            corpus, config.languages, cache, config.text, config.teacher, width
        )
    if initial_model is None:
        needs = _needs(config)
        return prepare(corpus, config.languages, config.data, config.text, config.lexicon, needs)
    data = prepare_for_model(corpus, initial_model, config.data.cache_folder)
    if config.uses("back_translation.word_by_word") and not data.pipeline.has_lexicon:
        raise UserError(
            f"{initial_model} was trained without a lexicon: set back_translation.word_by_word=0"
        )
    return data


def _needs(config: Config) -> Needs:
    synthetic_sources = config.uses("back_translation.word_by_word")
    if config.model.embedding_init == "vectors":
        return Needs("cross-lingual", synthetic_sources, vector_width=config.model.width)
    if config.model.embedding_init == "monolingual":
        return Needs("monolingual", synthetic_sources, vector_width=config.model.width)
    return Needs(embeddings=None, synthetic_sources=synthetic_sources)

"""Runs the data stages that a config needs."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from data_prep.cleaning.findings import TextReport
from data_prep.common.errors import UserError
from data_prep.corpora import open_corpus
from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import BilingualInputs, read_bilingual
from data_prep.pretrained import open_checkpoint
from data_prep.stages import cleaning
from data_prep.stages.cache import keeping_versions
from data_prep.stages.prepare import (
    Needs,
    prepare,
    prepare_for_model,
    prepare_with_teacher,
    with_parallel,
)
from data_prep.stages.prepared import Prepared
from data_prep.stages.vectors import vector_files
from unmt_tf.config.schema import Config


def inspect_text(config: Config, corpus: Corpus | None = None) -> TextReport:
    """The size and the faults of each text, errors included. `prepare_data` reuses the work."""
    return _cleaned(config, corpus or open_corpus(config.languages, config.data)).report


def prepare_data(
    config: Config,
    initial_model: Path | None = None,
    corpus: Corpus | None = None,
    versions: Mapping[str, int] | None = None,
) -> Prepared:
    """`initial_model` brings its own vocabulary. `corpus` is the config's, if already open.

    `versions` are those of the stages with which a run began. Release 0.1 had no cleaning.
    """
    _check_casing(config)
    vector_files(config.languages, config.data)  # A wrong path is named before any work.
    corpus = corpus or open_corpus(config.languages, config.data)
    bilingual = read_bilingual(config.pair.split("-"), config.data, corpus)
    caveats = bilingual.caveats
    with keeping_versions(versions or {}) as used:
        if not versions or cleaning.STAGE.name in versions:
            corpus = cleaned = _cleaned(config, corpus)
            cleaned.show_notices()
            if errors := cleaned.report.messages("error"):
                raise UserError(errors[0])
            caveats += cleaned.report.messages("warning")
        data = _run_stages(config, initial_model, corpus, bilingual)
        if bilingual.sentences:
            data = with_parallel(data, bilingual, config.data.cache_folder)
    for flag in ("dictionary", "encoder"):
        if getattr(config.data, flag) and not data.pipeline.has_lexicon:
            raise UserError(f"this recipe has no lexicon for --{flag} to improve: drop it")
    return dataclasses.replace(
        data,
        caveats=[*caveats, *data.caveats],
        external_hashes=data.external_hashes | bilingual.hashes,
        versions=used,
    )


def _cleaned(config: Config, corpus: Corpus) -> cleaning.CleanedCorpus:
    data = config.data
    return cleaning.CleanedCorpus(corpus, config.languages, data.cache_folder, data.clean)


def _check_casing(config: Config) -> None:
    if not config.data.pretrained or config.text.lower:
        return
    checkpoint = open_checkpoint(config.data.pretrained, config.languages)
    if checkpoint.is_lower_cased:
        raise UserError(
            f"{checkpoint.name} knows only lower-case text: take cased weights, or set "
            "text.lower=true; if it also lacks accents, words that have them are copied through"
        )


def _run_stages(
    config: Config, initial_model: Path | None, corpus: Corpus, bilingual: BilingualInputs
) -> Prepared:
    if initial_model is None and config.lexicon.method == "teacher":
        cache, width = config.data.cache_folder, config.model.width
        return prepare_with_teacher(
            corpus, config.languages, cache, config.text, config.teacher, width, bilingual
        )
    if initial_model is None:
        options = config.data, config.text, config.lexicon
        return prepare(corpus, config.languages, *options, _needs(config), bilingual)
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

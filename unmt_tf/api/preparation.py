"""Runs the data stages that a config needs."""

import dataclasses
import itertools
from pathlib import Path

from data_prep.cleaning.findings import TextReport
from data_prep.common.errors import UserError
from data_prep.corpora import open_corpus
from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import read_bilingual
from data_prep.lexicon.spelling.text import Text
from data_prep.pretrained import open_checkpoint
from data_prep.stages import corpus as corpus_stage
from data_prep.stages.cleaning import CleanedCorpus
from data_prep.stages.corrections import TestSetOnly, prepare_corrections
from data_prep.stages.prepare import external_hashes, prepare
from data_prep.stages.prepared import Prepared, text_hashes
from data_prep.stages.settings import Embeddings, Settings
from data_prep.stages.vectors import vector_files
from data_prep.tokenization.tokens import tokenize
from unmt_tf.config.schema import Config
from unmt_tf.storage.cache_use import using_cache

# What the stages must make for each `model.embedding_init` that is not random.
_EMBEDDINGS: dict[str, Embeddings] = {"vectors": "cross-lingual", "monolingual": "monolingual"}
_SAMPLED_WORDS = 100_000  # of each text. These show its commonest words; more would take longer.
_LEXICON_BESIDE_PRETRAINING = (
    "the model starts from an induced lexicon as well as from pre-training, unlike the systems of "
    "Ai & Fang"
)


def inspect_text(config: Config) -> TextReport:
    """Returns the size and the faults of each text. `prepare_data` reuses this work."""
    corpus, data = open_corpus(config.languages, config.data), config.data
    with using_cache(data.cache_folder):
        return CleanedCorpus(corpus, config.languages, data.cache_folder, data.clean).report


def sample_words(config: Config) -> list[Text]:
    """Returns evenly spaced lines of each cleaned text. `prepare_data` reuses the cleaning."""
    corpus, data, samples = open_corpus(config.languages, config.data), config.data, []
    with using_cache(data.cache_folder):
        cleaned = CleanedCorpus(corpus, config.languages, data.cache_folder, data.clean)
        for language in config.languages:
            stride = 1 + cleaned.report.kept[language].words // _SAMPLED_WORDS
            lines = itertools.islice(cleaned.monolingual(language), 0, None, stride)
            samples.append(Text.of_tokens(tokenize(line.lower()) for line in lines))
    return samples


def check_inputs(config: Config) -> None:
    """Refuses missing inputs and unreadable files, without doing any of the work."""
    data, train = config.data, config.train
    if train.corrections and (train.init is None or not (data.parallel or data.dictionary)):
        raise UserError(
            "corrections need a model and something to learn: give --init and --parallel"
        )
    if config.lexicon.method == "alignment" and not data.parallel and train.init is None:
        raise UserError(
            "this recipe learns from sentence pairs: give --parallel, or another recipe"
        )
    _corpus_of(config, None)
    vector_files(config.languages, config.data)


def prepare_data(config: Config, initial_model: Path | None = None) -> Prepared:
    """Returns the data that a run trains on, in the vocabulary of `initial_model` if given."""
    _check_casing(config)
    check_inputs(config)
    settings, corpus = _settings(config, initial_model), _corpus_of(config, initial_model)
    for flag in ("dictionary", "encoder"):
        if getattr(config.data, flag) and not settings.lexicon_source:
            raise UserError(f"this recipe has no lexicon for --{flag} to improve: drop it")
    inputs = read_bilingual(config.pair.split("-"), config.data, corpus)
    with using_cache(settings.cache):
        data = (prepare_corrections if config.train.corrections else prepare)(
            corpus, settings, inputs
        )
    if settings.synthetic_sources and not data.synthetic_folder:
        raise UserError(
            f"{initial_model} was trained without a lexicon: set back_translation.word_by_word=0"
        )
    if settings.lexicon_source == "induction" and config.pretraining.steps:
        return dataclasses.replace(data, caveats=[*data.caveats, _LEXICON_BESIDE_PRETRAINING])
    return data


def cleaned_text_hashes(config: Config) -> dict[str, str]:
    """Cleans the text, and returns the hashes that `Record.data` would hold for it."""
    settings, corpus = _settings(config, None), open_corpus(config.languages, config.data)
    with using_cache(settings.cache):
        return text_hashes(corpus_stage.run(corpus, settings)[0], config.languages)


def other_data_hashes(config: Config) -> dict[str, str]:
    """Returns the hashes that `Record.data` would hold for vectors, weights and bilingual data."""
    corpus = _corpus_of(config, None)
    inputs = read_bilingual(config.pair.split("-"), config.data, corpus)
    return external_hashes(_settings(config, None), inputs)


def _corpus_of(config: Config, initial_model: Path | None) -> Corpus:
    if config.train.corrections:
        return TestSetOnly(config.languages, config.data, initial_model)
    return open_corpus(config.languages, config.data)


def _check_casing(config: Config) -> None:
    if not config.data.pretrained or config.text.lower:
        return
    checkpoint = open_checkpoint(config.data.pretrained, config.languages)
    if checkpoint.is_lower_cased:
        raise UserError(
            f"{checkpoint.name} knows only lower-case text: choose cased weights, or set "
            "text.lower=true; if it also lacks accents, words that have them are copied through"
        )


def _settings(config: Config, initial_model: Path | None) -> Settings:
    return Settings(
        config.languages,
        config.data,
        config.text,
        config.lexicon,
        config.teacher,
        embeddings=_EMBEDDINGS.get(config.model.embedding_init),
        width=config.model.width,
        synthetic_sources=config.uses("back_translation.word_by_word"),
        initial_model=initial_model,
    )

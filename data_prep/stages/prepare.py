"""The chain of stages. Each stage runs only if the cache lacks its result."""

from pathlib import Path

from data_prep.cleaning.findings import TextReport
from data_prep.common.errors import UserError
from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import NO_BILINGUAL_INPUTS, BilingualInputs
from data_prep.pretrained import open_checkpoint
from data_prep.stages import bilingual, lexicon, pairs, parallel, tokens, vectors, vocabulary
from data_prep.stages import corpus as corpus_stage
from data_prep.stages.cache import read_notices
from data_prep.stages.cleaning import CleanedCorpus
from data_prep.stages.prepared import Prepared
from data_prep.stages.settings import Settings


def prepare(
    corpus: Corpus, settings: Settings, inputs: BilingualInputs = NO_BILINGUAL_INPUTS
) -> Prepared:
    """Runs the stages in order, and returns the folders that training reads.

    `inputs` are the dictionary, parallel sentences and encoder that the user gave, if any.
    A stage that the settings do not need returns None.
    """
    corpus_folder, report = clean_corpus(corpus, settings)
    tokens_folder = tokens.run(settings, corpus_folder)
    bilingual_folder = bilingual.run(settings, tokens_folder, inputs)
    vectors_folder = vectors.run(settings, tokens_folder)
    lexicon_folder = lexicon.run(settings, tokens_folder, vectors_folder, bilingual_folder)
    vocabulary_folder = vocabulary.run(
        settings, tokens_folder, vectors_folder, bilingual_folder, lexicon_folder
    )
    pairs_folder = pairs.run(settings, tokens_folder, lexicon_folder, vocabulary_folder)
    parallel_folder = parallel.run(settings, pairs_folder, inputs)

    caveats = [*inputs.caveats, *report.messages("warning")]
    for folder in (tokens_folder, vectors_folder, lexicon_folder, vocabulary_folder, pairs_folder):
        if folder:
            caveats += read_notices(folder).caveats
    embeddings_file = vocabulary_folder / vocabulary.EMBEDDINGS
    has_synthetic_sources = pairs.has_synthetic_sources(pairs_folder, settings.languages)
    return Prepared(
        settings.languages,
        corpus_folder,
        ids_folder=pairs_folder,
        pipeline_folder=pairs_folder,
        embeddings_file=embeddings_file if embeddings_file.exists() else None,
        synthetic_folder=pairs_folder if has_synthetic_sources else None,
        parallel_folder=parallel_folder,
        caveats=caveats,
        external_hashes=external_hashes(settings, inputs),
        words={language: size.words for language, size in report.kept.items()},
    )


def clean_corpus(corpus: Corpus, settings: Settings) -> tuple[Path, TextReport]:
    """Runs the cleaning and corpus stages. Returns the latter's folder, and what cleaning found."""
    languages = settings.languages
    cleaned = CleanedCorpus(corpus, languages, settings.cache, settings.data.clean)
    cleaned.show_notices()
    if errors := cleaned.report.messages("error"):
        raise UserError(errors[0])
    # Two kinds of apostrophe would split the counts by which spellings are compared.
    one_apostrophe = settings.lexicon.method == "spelling"
    folder = corpus_stage.STAGE.run(
        settings.cache,
        [languages, cleaned.identity(), *["one apostrophe"] * one_apostrophe],
        lambda folder: corpus_stage.write(folder, cleaned, languages, one_apostrophe),
    )
    return folder, cleaned.report


def external_hashes(settings: Settings, inputs: BilingualInputs) -> dict[str, str]:
    """Returns a hash of each thing besides the corpus that the user gave, by its name."""
    hashes = vectors.file_hashes(settings) | inputs.hashes
    if settings.data.pretrained:
        hashes["pretrained"] = open_checkpoint(settings.data.pretrained, settings.languages).digest
    return hashes

"""The chain of stages. Each stage runs only if the cache lacks its result."""

from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import NO_BILINGUAL_INPUTS, BilingualInputs
from data_prep.pretrained import open_checkpoint
from data_prep.stages import bilingual, lexicon, pairs, parallel, tokens, vectors, via, vocabulary
from data_prep.stages import corpus as corpus_stage
from data_prep.stages.cache import read_notices
from data_prep.stages.prepared import Prepared
from data_prep.stages.settings import Settings


def prepare(
    corpus: Corpus, settings: Settings, inputs: BilingualInputs = NO_BILINGUAL_INPUTS
) -> Prepared:
    """Runs the stages in order, and returns the folders that training reads.

    `inputs` are the dictionary, parallel sentences and encoder that the user gave, if any.
    A stage that the settings do not need returns None.
    """
    corpus_folder, report = corpus_stage.run(corpus, settings)
    caveats, hashes = (
        [*inputs.caveats, *report.messages("warning")],
        external_hashes(settings, inputs),
    )
    inputs = via.run(settings, corpus_folder, inputs)
    tokens_folder = tokens.run(settings, corpus_folder)
    bilingual_folder = bilingual.run(settings, tokens_folder, inputs)
    vectors_folder = vectors.run(settings, tokens_folder)
    lexicon_folder = lexicon.run(settings, tokens_folder, vectors_folder, bilingual_folder, inputs)
    vocabulary_folder = vocabulary.run(
        settings, tokens_folder, vectors_folder, bilingual_folder, lexicon_folder
    )
    pairs_folder = pairs.run(settings, tokens_folder, lexicon_folder, vocabulary_folder)
    parallel_folder = parallel.run(settings, pairs_folder, inputs)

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
        external_hashes=hashes,
        words={language: size.words for language, size in report.kept.items()},
    )


def external_hashes(settings: Settings, inputs: BilingualInputs) -> dict[str, str]:
    """Returns a hash of each thing besides the corpus that the user gave, by its name."""
    hashes = vectors.file_hashes(settings) | inputs.hashes
    if settings.data.pretrained:
        hashes["pretrained"] = open_checkpoint(settings.data.pretrained, settings.languages).digest
    return hashes

"""The preparation of a run that learns corrections. It needs no monolingual text."""

from collections.abc import Sequence
from pathlib import Path

from data_prep.common.files import sha256
from data_prep.common.id_arrays import write_sentences
from data_prep.common.lines import Encoding, stored_lines, write_lines
from data_prep.common.messages import Notices
from data_prep.common.options import DataOptions
from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import BilingualInputs
from data_prep.corpora.user_files import read_parallel_files
from data_prep.lexicon.bilingual_data import check_language_order
from data_prep.stages import parallel
from data_prep.stages.cache import Stage
from data_prep.stages.pairs import real_file
from data_prep.stages.prepared import Prepared
from data_prep.stages.settings import Settings
from data_prep.vocabulary.pipeline import TextPipeline

STAGE = Stage("corrections", "learning the words of your corrections", version=2)
_SAMPLES = 100  # The first so many lines serve wherever a run shows sample translations.
_COMMON_WORDS = 5000  # These show which language a column is in.


class TestSetOnly(Corpus):
    """The --test set, or else that of the run which holds the initial model, if it has one."""

    def __init__(self, languages: Sequence[str], options: DataOptions, model: Path | None) -> None:
        encoding = Encoding(options.encoding, options.encoding_errors)
        self._test = read_parallel_files("test", options.test, languages, encoding)
        if model and not self._test:
            paths = [model.resolve().with_name(f"test.{language}") for language in languages]
            if all(map(Path.is_file, paths)):
                self._test = dict(zip(languages, map(list, map(stored_lines, paths)), strict=True))

    def identity(self) -> object:
        return self._test

    def monolingual(self, language: str) -> list[str]:
        return []

    def parallel(self, split: str) -> dict[str, list[str]]:
        return self._test if split == "test" else {}


def prepare_corrections(corpus: Corpus, settings: Settings, inputs: BilingualInputs) -> Prepared:
    """Returns the initial model's pipeline with its lexicons corrected, and the pairs as ids."""
    model = settings.initial_model
    assert model is not None  # The config has been checked.
    pipeline = TextPipeline.load(model)
    folder = STAGE.run(
        settings.cache,
        [list(map(sha256, pipeline.files(model))), corpus.identity(), inputs.hashes],
        lambda folder: _write(folder, pipeline, corpus, inputs),
    )
    return Prepared(
        settings.languages,
        corpus_folder=folder,
        ids_folder=folder,
        pipeline_folder=folder,
        parallel_folder=parallel.run(settings, folder, inputs),
        caveats=inputs.caveats,
        external_hashes=inputs.hashes,
    )


def _write(folder: Path, old: TextPipeline, corpus: Corpus, inputs: BilingualInputs) -> Notices:
    # Numba is slow to import.
    from data_prep.synthetic.phrase_based.corrected_lexicon import with_corrections

    common = [set(codec.words[:_COMMON_WORDS]) for codec in old.codecs]
    sentences, entries = (
        [pair for lines in pairs for pair in parallel.segment_pairs(lines, old.tokenizers)]
        for pairs in (inputs.sentences, inputs.entries)
    )
    check_language_order(sentences, common, "--parallel: give each side its own label")
    check_language_order(entries, common, "--dictionary: give it a header with the two labels")
    pipeline = with_corrections(old, sentences, inputs.entries)
    pipeline.save(folder)
    notices = Notices()
    for side, language in enumerate(pipeline.languages):
        lines = [pair[side] for pair in inputs.sentences or inputs.entries]
        write_lines(folder / f"train.{language}", lines)
        write_lines(folder / f"held_out.{language}", lines[:_SAMPLES])
        if test := corpus.parallel("test"):
            write_lines(folder / f"test.{language}", test[language])
        ids = (pipeline.codecs[side].encode(pair[side]).ids for pair in sentences or entries)
        write_sentences(real_file(folder, language), ids)
        before, after = old.lexicons[side], pipeline.lexicons[side]
        changed = sum(before.translate(word) != new for word, new in after.words.items())
        notices.info.append(
            f"{language}: {changed:,} words have a new translation, and that of "
            f"{len(after.terms):,} words is enforced"
        )
    if phrases := sum(not all(map(str.isalpha, entry)) for entry in inputs.entries):
        notices.caveats.append(
            f"{phrases:,} entries of the dictionary have more than one word on a side, and are "
            "not learned from that language: give those to `translate` as a --glossary"
        )
    if inputs.leaked:
        notices.info.append(f"{inputs.leaked:,} of your pairs were dropped as test text")
    return notices

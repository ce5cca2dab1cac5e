"""Chains the stages. Each runs only if the cache lacks its result."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from data_prep.common.files import sha256
from data_prep.common.lines import Encoding
from data_prep.common.options import DataOptions, LexiconOptions, TeacherOptions, TextOptions
from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import NO_BILINGUAL_INPUTS, BilingualInputs
from data_prep.pretrained import open_checkpoint
from data_prep.pretrained.bert import PretrainedEncoder
from data_prep.stages import corpus as corpus_stage
from data_prep.stages import (
    encoder,
    given,
    ids,
    inherited,
    lexicon,
    parallel,
    student,
    synthetic,
    teacher,
    tokens,
    vectors,
    vocabulary,
)
from data_prep.stages.cache import Stage, read_notices, show_notices
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.pipeline import TextPipeline

# Release 0.1 wrote the ids, the lexicon and the synthetic sources into one folder.
_COMBINED_STAGE = Stage("start", task="")
_COMBINED_STAGE_OPTIONS = [
    "method",
    "size",
    "stem",
    "spelling",
    "window",
    "refinements",
    "phrases",
    "vector_epochs",
    "temperature",
    "insertions",
    "unmatched",
]


@dataclass(frozen=True)
class Needs:
    """What a recipe uses beyond the ids of its text."""

    embeddings: Literal["cross-lingual", "monolingual"] | None = "cross-lingual"
    synthetic_sources: bool = True
    vector_width: int = 128  # The default is for vectors that serve only the lexicon.


def prepare(
    corpus: Corpus,
    languages: Sequence[str],
    data: DataOptions,
    text: TextOptions,
    lexicon_options: LexiconOptions,
    needs: Needs,
    bilingual: BilingualInputs = NO_BILINGUAL_INPUTS,
) -> Prepared:
    stages = _Stages(corpus, languages, data, text, lexicon_options, needs.vector_width, bilingual)
    if not bilingual and (combined := stages.combined()):
        folders = _Folders(combined, combined, combined, combined)
    else:
        # The default vocabulary translates rare words by the lexicon, so it always needs one.
        is_default_vocabulary = text.vocabulary == "pieces" and not data.pretrained
        folders = _run_needed_stages(stages, needs, is_default_vocabulary)
    embeddings_name = vectors.MONOLINGUAL if needs.embeddings == "monolingual" else lexicon.MAPPED
    return Prepared(
        languages,
        corpus_folder=stages.corpus,
        ids_folder=folders.ids,
        pipeline_folder=folders.pipeline,
        embeddings_file=folders.embeddings / embeddings_name if needs.embeddings else None,
        synthetic_folder=folders.synthetic,
        caveats=stages.caveats,
        external_hashes=stages.external_hashes,
    )


class _Folders(NamedTuple):
    ids: Path
    pipeline: Path
    embeddings: Path
    synthetic: Path | None


def _run_needed_stages(stages: "_Stages", needs: Needs, needs_lexicon: bool) -> _Folders:
    needs_lexicon = needs_lexicon or needs.synthetic_sources or needs.embeddings == "cross-lingual"
    pipeline = stages.lexicon if needs_lexicon else stages.ids
    return _Folders(
        ids=stages.ids,
        pipeline=pipeline,
        embeddings=stages.monolingual_embeddings if needs.embeddings == "monolingual" else pipeline,
        synthetic=stages.synthetic if needs.synthetic_sources else None,
    )


def prepare_with_teacher(
    corpus: Corpus,
    languages: Sequence[str],
    cache: Path,
    text: TextOptions,
    options: TeacherOptions,
    width: int,
    bilingual: BilingualInputs = NO_BILINGUAL_INPUTS,
) -> Prepared:
    """As `prepare`, for `lexicon.method=teacher`. `width` is that of the embeddings."""
    corpus_folder = _run_corpus_stage(cache, corpus, languages)
    tokens_folder = _run_tokens_stage(cache, corpus_folder, languages, text)
    caveats = read_notices(tokens_folder).caveats
    given_folder = _run_given_stage(cache, tokens_folder, languages, text, bilingual)
    teacher_folder = teacher.STAGE.run(
        cache,
        [(given_folder or tokens_folder).name, text.max_tokens, options.rounds, options.sentences],
        lambda folder: teacher.write(folder, tokens_folder, given_folder, languages, text, options),
    )
    folder = student.STAGE.run(
        cache,
        [teacher_folder.name, text.vocabulary_size, width],
        lambda folder: student.write(
            folder, tokens_folder, teacher_folder, given_folder, languages, text, width
        ),
    )
    return Prepared(
        languages,
        corpus_folder,
        ids_folder=folder,
        pipeline_folder=folder,
        embeddings_file=folder / lexicon.MAPPED,
        synthetic_folder=folder,
        caveats=caveats + read_notices(teacher_folder).caveats,
    )


def prepare_for_model(corpus: Corpus, model: Path, cache: Path) -> Prepared:
    """As `prepare`, but with the text pipeline of a model folder, and so without embeddings."""
    pipeline = TextPipeline.load(model)
    corpus_folder = _run_corpus_stage(cache, corpus, pipeline.languages)
    folder = inherited.STAGE.run(
        cache,
        [corpus_folder.name, [sha256(path) for path in pipeline.files(model)]],
        lambda folder: inherited.write(folder, corpus_folder, pipeline),
    )
    return Prepared(
        pipeline.languages,
        corpus_folder,
        ids_folder=folder,
        pipeline_folder=folder,
        synthetic_folder=folder if pipeline.has_lexicon else None,
        caveats=read_notices(folder).caveats,
    )


def with_parallel(data: Prepared, bilingual: BilingualInputs, cache: Path) -> Prepared:
    """With the parallel sentences in the ids of its text pipeline."""
    folder = parallel.STAGE.run(
        cache,
        [data.pipeline_folder.name, bilingual.hashes["parallel"]],
        lambda folder: parallel.write(folder, data.pipeline, bilingual.sentences),
    )
    return dataclasses.replace(data, parallel_folder=folder)


def _run_given_stage(
    cache: Path,
    tokens_folder: Path,
    languages: Sequence[str],
    text: TextOptions,
    bilingual: BilingualInputs,
) -> Path | None:
    if not bilingual:
        return None
    encoded = [
        _run_encoder_stage(cache, tokens_folder, language, text.tokenizer, bilingual.encoder)
        for language in languages
        if bilingual.encoder
    ]
    return given.STAGE.run(
        cache,
        [tokens_folder.name, bilingual.hashes, *(folder.name for folder in encoded)],
        lambda folder: given.write(
            folder, tokens_folder, languages, text.tokenizer, bilingual, encoded
        ),
    )


def _run_encoder_stage(
    cache: Path, tokens_folder: Path, language: str, tokenizer: str, model: PretrainedEncoder
) -> Path:
    """It goes by the one language's text, so that other pairs with that text share it."""
    return encoder.STAGE.run(
        cache,
        [language, tokenizer, sha256(tokens.cased_file(tokens_folder, language)), model.digest],
        lambda folder: encoder.write(folder, tokens_folder, language, tokenizer, model),
    )


def _run_corpus_stage(cache: Path, corpus: Corpus, languages: Sequence[str]) -> Path:
    return corpus_stage.STAGE.run(
        cache,
        [languages, corpus.identity()],
        lambda folder: corpus_stage.write(folder, corpus, languages),
    )


def _run_tokens_stage(
    cache: Path, corpus_folder: Path, languages: Sequence[str], text: TextOptions
) -> Path:
    return tokens.STAGE.run(
        cache,
        [corpus_folder.name, text.tokenizer, text.min_count],
        lambda folder: tokens.write(folder, corpus_folder, languages, text),
    )


class _Stages:
    """Each property is a stage's folder. Asking for it runs that stage and those that it reads."""

    def __init__(
        self,
        corpus: Corpus,
        languages: Sequence[str],
        data: DataOptions,
        text: TextOptions,
        lexicon_options: LexiconOptions,
        vector_width: int,
        bilingual: BilingualInputs,
    ) -> None:
        self._languages, self._cache, self._bilingual = languages, data.cache_folder, bilingual
        self._text, self._lexicon_options, self._vector_width = text, lexicon_options, vector_width
        self._vector_files = vectors.vector_files(languages, data)
        self._encoding = Encoding(data.encoding, data.encoding_errors)
        self._checkpoint = open_checkpoint(data.pretrained, languages) if data.pretrained else None
        self.external_hashes = {
            f"vectors.{label}": sha256(p) for label, p in self._vector_files.items()
        }
        if self._checkpoint:
            self.external_hashes["pretrained"] = self._checkpoint.digest
        self.caveats: list[str] = []
        self.corpus = _run_corpus_stage(self._cache, corpus, languages)

    def _run(self, stage: Stage, inputs: Any, write: Any, *arguments: Any) -> Path:
        folder = stage.run(self._cache, inputs, lambda folder: write(folder, *arguments))
        self.caveats += read_notices(folder).caveats
        return folder

    @functools.cached_property
    def tokens(self) -> Path:
        folder = _run_tokens_stage(self._cache, self.corpus, self._languages, self._text)
        self.caveats += read_notices(folder).caveats
        return folder

    @functools.cached_property
    def vocabulary(self) -> Path:
        text, checkpoint = self._text, self._checkpoint
        imported = None
        if checkpoint:
            digest, splitter = {"pretrained": checkpoint.digest}, checkpoint.splitter.model.hex()
            imported = [digest, checkpoint.name, checkpoint.rows, splitter]
        rules = vocabulary.preprocessing(text).to_json()
        inputs = [self.tokens.name, text.vocabulary, text.vocabulary_size, rules, imported]
        arguments = self.tokens, self._languages, text, checkpoint
        return self._run(vocabulary.STAGE, inputs, vocabulary.write, *arguments)

    @functools.cached_property
    def ids(self) -> Path:
        inputs = [self.vocabulary.name, self._text.max_tokens, self._text.max_lines]
        arguments = self.tokens, self.vocabulary, self._languages, self._text
        return self._run(ids.STAGE, inputs, ids.write, *arguments)

    @property
    def _vector_inputs(self) -> Any:
        if self._vector_files:
            encoding = dataclasses.astuple(self._encoding)
            return [self.tokens.name, self._vector_width, self.external_hashes, encoding]
        return [self.tokens.name, self._vector_width, self._lexicon_options.vector_epochs]

    @functools.cached_property
    def vectors(self) -> Path:
        inputs, width = self._vector_inputs, self._vector_width
        if self._vector_files:
            files = self.tokens, self._vector_files, width, self._encoding
            return self._run(vectors.GIVEN_STAGE, inputs, vectors.write_given, *files)
        arguments = self.tokens, self._languages, width, self._lexicon_options.vector_epochs
        return self._run(vectors.STAGE, inputs, vectors.write, *arguments)

    @functools.cached_property
    def monolingual_embeddings(self) -> Path:
        inputs = [self.ids.name, self.vectors.name]
        arguments = self.tokens, self.ids, self.vectors
        return self._run(vectors.MONOLINGUAL_STAGE, inputs, vectors.write_monolingual, *arguments)

    @functools.cached_property
    def lexicon(self) -> Path:
        options = dataclasses.asdict(self._lexicon_options)
        del options["insertions"]  # Only the next stage reads it.
        inputs = [self.ids.name, self.vectors.name, options]
        given_folder = _run_given_stage(
            self._cache, self.tokens, self._languages, self._text, self._bilingual
        )
        inputs += [given_folder.name] if given_folder else []
        arguments = self.tokens, self.ids, self.vectors, given_folder, self._lexicon_options
        return self._run(lexicon.STAGE, inputs, lexicon.write, *arguments)

    @functools.cached_property
    def synthetic(self) -> Path:
        insertions = self._lexicon_options.insertions
        arguments = self.tokens, self.lexicon, self._text.max_lines, insertions
        return self._run(
            synthetic.STAGE, [self.lexicon.name, insertions], synthetic.write, *arguments
        )

    def combined(self) -> Path | None:
        """The folder of release 0.1, if the cache has it. A run begun then resumes only on it.

        It stands in for `ids` and all later stages, whatever their versions. An option that came
        later rules it out, unless that is at its default.
        """
        options = {
            name: value
            for name, value in dataclasses.asdict(self._lexicon_options).items()
            if name in _COMBINED_STAGE_OPTIONS or value != getattr(LexiconOptions, name)
        }
        inputs = [
            self.vocabulary.name,
            vectors.STAGE.folder(self._cache, self._vector_inputs).name,
            options,
            [self._text.max_tokens, self._text.max_lines],
        ]
        folder = _COMBINED_STAGE.folder(self._cache, inputs)
        if not folder.exists():
            return None
        if self._vector_files:
            self.caveats.append(vectors.OUTSIDE_TEXT)
        show_notices(folder)
        self.caveats += read_notices(folder).caveats
        return folder

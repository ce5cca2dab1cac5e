"""Preparation: the cached stages from a corpus to what training reads."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_prep.corpora.base import SPLITS, Corpus
from data_prep.files import sha256
from data_prep.options import DataOptions, LexiconOptions, TextOptions
from data_prep.pretrained import open_checkpoint
from data_prep.stages.cache import notices, stage
from data_prep.stages.corpus import write_corpus
from data_prep.stages.inherited import write_inherited
from data_prep.stages.start import write_start
from data_prep.stages.text import write_text
from data_prep.stages.vectors import vector_files, write_given_vectors, write_vectors
from data_prep.stages.vocabulary import preprocessing, write_joint, write_own_pieces
from data_prep.store import Floats, Sentences
from data_prep.text.lines import Encoding, stored_lines
from data_prep.text.pipeline import TextPipeline


@dataclass(frozen=True)
class Prepared:
    """Each list has one entry a language, in the order of `languages`."""

    languages: Sequence[str]
    corpus: Path
    folder: Path
    caveats: Sequence[str]  # what a reader of the model's scores should know
    outside: dict[str, str] = field(default_factory=dict)  # hashes of given vectors and weights

    @functools.cached_property
    def pipeline(self) -> TextPipeline:
        return TextPipeline.load(self.folder)

    def real(self) -> list[Sentences]:
        return [Sentences(self.folder / f"real.{language}") for language in self.languages]

    def word_by_word(self) -> list[Sentences]:
        """The word-by-word translation of each real sentence, into the other language."""
        return [Sentences(self.folder / f"start.{language}") for language in self.languages]

    def embeddings(self, mapped: bool = True) -> Floats:
        """A unit vector for each id, or zeros where the text gives none."""
        return np.load(self.folder / ("embeddings.npy" if mapped else "monolingual.npy"))

    def text_files(self) -> list[Path]:
        """The normalised text that everything else is made from."""
        names = itertools.product(("train", *SPLITS, "held_out"), self.languages)
        return [path for name in names if (path := self.corpus / ".".join(name)).exists()]

    def lines(self, split: str) -> list[list[str]]:
        """The raw lines of "dev", "test" or "held_out"; empty if there is no such set."""
        paths = [self.corpus / f"{split}.{language}" for language in self.languages]
        return [list(stored_lines(path)) for path in paths if path.exists()]


def prepare(
    corpus: Corpus,
    languages: Sequence[str],
    data: DataOptions,
    text_options: TextOptions,
    lexicon: LexiconOptions,
    width: int,
) -> Prepared:
    """Runs the stages that the cache lacks. `width` is that of the embeddings."""
    cache, files = data.cache_folder, vector_files(languages, data)
    lines = _corpus_stage(cache, corpus, languages)
    text = stage(
        cache,
        "text",
        [lines.name, text_options.tokenizer, text_options.min_count],
        "tokenizing and counting",
        lambda folder: write_text(folder, lines, languages, text_options),
    )
    checkpoint = open_checkpoint(data.pretrained, languages) if data.pretrained else None
    outside = {"pretrained": checkpoint.digest} if checkpoint else {}
    imported = checkpoint and [
        outside,
        checkpoint.name,
        checkpoint.rows,
        checkpoint.splitter.model.hex(),
    ]
    rules = dataclasses.asdict(preprocessing(text_options))
    vocabulary = stage(
        cache,
        "vocabulary",
        [text.name, text_options.vocabulary, text_options.pieces, rules, imported],
        "making the vocabulary",
        lambda folder: (
            write_joint(folder, text, languages, text_options, checkpoint)
            if checkpoint or text_options.vocabulary != "pieces"
            else write_own_pieces(folder, text, languages, text_options.pieces)
        ),
    )
    outside |= {f"vectors.{language}": sha256(path) for language, path in files.items()}
    if files:
        encoding = Encoding(data.encoding, data.encoding_errors)
        vectors = stage(
            cache,
            "vectors",
            [text.name, width, outside, dataclasses.astuple(encoding)],
            "reading the vectors",
            lambda folder: write_given_vectors(folder, text, files, width, encoding),
        )
    else:
        vectors = stage(
            cache,
            "vectors",
            [text.name, width, lexicon.vector_epochs],
            "training fastText vectors",
            lambda folder: write_vectors(folder, text, languages, width, lexicon.vector_epochs),
        )
    limits = text_options.max_tokens, text_options.most_lines
    start = stage(
        cache,
        "start",
        [vocabulary.name, vectors.name, dataclasses.asdict(lexicon), limits],
        "inducing a lexicon and translating word by word",
        lambda folder: write_start(
            folder, text, vocabulary, vectors, languages, lexicon, text_options
        ),
    )
    caveats = [each for own in (text, vocabulary, vectors, start) for each in notices(own).caveats]
    return Prepared(languages, lines, start, caveats, outside)


def prepare_for_model(corpus: Corpus, model: Path, cache: Path) -> Prepared:
    """As `prepare`, but with the text pipeline of a model folder, and so without embeddings."""
    pipeline = TextPipeline.load(model)
    lines = _corpus_stage(cache, corpus, pipeline.languages)
    folder = stage(
        cache,
        "inherited",
        [lines.name, [sha256(path) for path in pipeline.files(model)]],
        "encoding the text for the trained model",
        lambda folder: write_inherited(folder, lines, pipeline),
    )
    return Prepared(pipeline.languages, lines, folder, notices(folder).caveats)


def _corpus_stage(cache: Path, corpus: Corpus, languages: Sequence[str]) -> Path:
    return stage(
        cache,
        "corpus",
        [languages, corpus.identity()],
        "reading the corpus",
        lambda folder: write_corpus(folder, corpus, languages),
    )

"""The stage of `--via`: turns the relative's side of the parallel text into the small language.

It learns the close pair's lexicon as the `related` recipe does, and writes that lexicon's drafts.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.messages import progress
from data_prep.common.options import LexiconOptions, TextOptions
from data_prep.corpora.base import Corpus
from data_prep.corpora.bilingual import BilingualInputs, Relative
from data_prep.lexicon.spelling.seed import CLOSE, closeness
from data_prep.stages import corpus as corpus_stage
from data_prep.stages import spelling, tokens, vocabulary
from data_prep.stages.cache import Stage
from data_prep.stages.settings import Settings
from data_prep.vocabulary.pipeline import TextPipeline

STAGE = Stage("via", "turning the relative's sentences into the small language")
_DRAFTS = "drafts.txt"
# No model reads this vocabulary. It only tells the lexicon which words are known.
_TEXT = TextOptions(
    vocabulary="joint_bpe", lower=True, categories=True, copy_names=True, vocabulary_size=2000
)


class _ClosePair(Corpus):
    """The small language's training text, beside all that there is of its relative."""

    def __init__(self, corpus_folder: Path, relative: Relative, inputs: BilingualInputs) -> None:
        self._folder, self._relative, self._inputs = corpus_folder, relative, inputs

    def identity(self) -> object:
        return [self._folder.name, self._inputs.hashes["parallel"], self._inputs.hashes["via"]]

    def monolingual(self, language: str) -> Iterable[str]:
        relative = self._relative
        if language != relative.label:
            return stored_lines(self._folder / f"train.{language}")
        sides = dict.fromkeys(pair[relative.side] for pair in self._inputs.sentences)
        return itertools.chain(sides, relative.text.monolingual(language) if relative.text else ())

    def parallel(self, split: str) -> dict[str, list[str]]:
        return {}


def run(settings: Settings, corpus_folder: Path, inputs: BilingualInputs) -> BilingualInputs:
    """Returns the inputs with the small language in the place of its relative, if there is one."""
    relative = inputs.relative
    if relative is None:
        return inputs
    small = settings.languages[relative.side]
    close = Settings(
        sorted([small, relative.label]),
        settings.data,
        _TEXT,
        LexiconOptions(method="spelling"),
        embeddings=None,
    )
    close_folder, _ = corpus_stage.run(_ClosePair(corpus_folder, relative, inputs), close)
    tokens_folder = tokens.run(close, close_folder)
    if closeness(*(spelling.read_text(tokens_folder, label) for label in close.languages)) < CLOSE:
        raise UserError(
            f"{relative.label} and {small} spell too few of their common words alike: --via needs "
            f"a close relative of {small}, and at least about 50,000 words of {small}"
        )
    spelling_folder = spelling.run(close, tokens_folder, None)
    pipeline_folder = vocabulary.run(close, tokens_folder, None, None, spelling_folder)
    sources = [pair[relative.side] for pair in inputs.sentences]
    folder = STAGE.run(
        settings.cache,
        [pipeline_folder.name],
        lambda folder: _write(folder, TextPipeline.load(pipeline_folder), sources, small),
    )
    sentences = [
        (pair[0], draft) if relative.side else (draft, pair[1])
        for pair, draft in zip(inputs.sentences, stored_lines(folder / _DRAFTS), strict=True)
    ]
    return dataclasses.replace(inputs, sentences=sentences, relative=None)


def _write(folder: Path, pipeline: TextPipeline, sources: Sequence[str], small: str) -> None:
    direction: Direction = pipeline.direction_into(small)

    def drafted(line: str) -> str:
        segments = pipeline.split(line, direction.source)
        drafts = [pipeline.draft(segment, direction) for segment in segments]
        return pipeline.join(drafts, segments, direction)

    write_lines(folder / _DRAFTS, map(drafted, progress(sources, small, "sentences")))

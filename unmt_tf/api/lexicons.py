"""Reads a model's lexicon as plain words, and scores it against a dictionary."""

from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.lexicon.precision import Precision, precision_at_1
from data_prep.stages import cache
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.translation import direction_into
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.exported_embeddings import read_embeddings
from unmt_tf.storage.exports import TEXT, is_export, named_read_errors, read_caveats
from unmt_tf.storage.models import find_model, read_card
from unmt_tf.translation.learned_lexicon import learned_lexicon, lexicon_from_embeddings


@dataclass(frozen=True)
class WordList:
    """The lexicon of one direction, as plain words."""

    words: dict[str, str]  # each known source word's translation, the most frequent word first
    pipeline: TextPipeline
    direction: Direction

    @classmethod
    def of_tokens(
        cls, translations: dict[str, str], pipeline: TextPipeline, direction: Direction
    ) -> "WordList":
        """Returns the list for a mapping between tokens, without their GLUE marks.

        Where several tokens become the same word, the first one's translation is used.
        """
        words: dict[str, str] = {}
        for token, translation in translations.items():
            words.setdefault(token.strip(GLUE), translation.strip(GLUE))
        return cls(words, pipeline, direction)

    def precision(self, dictionary: list[tuple[str, str]]) -> Precision:
        """Returns the precision at 1 against a dictionary of (source, target) words."""
        source, target = self.direction
        candidates = {word.strip(GLUE) for word in self.pipeline.codecs[target].words}
        tokenizers = self.pipeline.tokenizers[source], self.pipeline.tokenizers[target]
        return precision_at_1(self.words, dictionary, candidates, tokenizers)


def read_lexicon(folder: Path | None, to: str | None, initial: bool = False) -> WordList:
    """Returns the lexicon of a model's trained embeddings, or its initial lexicon.

    Args:
        folder: A run, a model folder, a CTranslate2 export or prepared data, or None for the
            latest run. Prepared data has only an initial lexicon, and gives that.
        to: The language of the translations.
        initial: Whether to return the lexicon that was induced before training.
    """
    if folder and is_export(folder):
        return _lexicon_of_export(folder, to, initial)
    if folder and (folder / cache.RECORD).is_file():
        return _initial_lexicon(folder, TextPipeline.load(folder), direction_into(to, folder))
    model = find_model(folder, allow_failed=initial)
    direction = direction_into(to, model)
    log_caveats(read_card(model).caveats)
    if initial:
        return _initial_lexicon(model, TextPipeline.load(model), direction)
    start_tensorflow()
    from unmt_tf.model.saving import load_model

    transformer, pipeline, _ = load_model(model)
    translations = learned_lexicon(transformer, pipeline, direction)
    return WordList.of_tokens(translations, pipeline, direction)


def _lexicon_of_export(export: Path, to: str | None, initial: bool) -> WordList:
    direction = direction_into(to, export)
    log_caveats(read_caveats(export))
    with named_read_errors(export):
        pipeline = TextPipeline.load(export / TEXT)
    if initial:
        return _initial_lexicon(export, pipeline, direction)
    encoder, decoder = read_embeddings(export, pipeline.languages[direction.target])
    translations = lexicon_from_embeddings(encoder, decoder, pipeline, direction)
    return WordList.of_tokens(translations, pipeline, direction)


def _initial_lexicon(folder: Path, pipeline: TextPipeline, direction: Direction) -> WordList:
    if not pipeline.has_lexicon:
        raise UserError(
            f"{folder} has no initial lexicon, because its recipe uses none: "
            "prepare the text with --recipe basic to get one"
        )
    lexicon = pipeline.lexicons[direction.source]
    words = pipeline.codecs[direction.source].words
    translations = {word: lexicon.translate(word) for word in words}
    return WordList.of_tokens(translations, pipeline, direction)

"""A model's lexicon as plain words, and its precision against a dictionary."""

from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.lexicon.precision import Precision, precision_at_1
from data_prep.stages import cache
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.translation import direction_into
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_model


@dataclass(frozen=True)
class WordList:
    words: dict[str, str]  # each known source word's translation, the commonest word first
    pipeline: TextPipeline
    direction: Direction

    @classmethod
    def of_tokens(
        cls, translations: dict[str, str], pipeline: TextPipeline, direction: Direction
    ) -> "WordList":
        """Drops the marks of what touched its neighbour. The commonest form of a word decides."""
        words: dict[str, str] = {}
        for token, translation in translations.items():
            words.setdefault(token.strip(GLUE), translation.strip(GLUE))
        return cls(words, pipeline, direction)

    def precision(self, dictionary: list[tuple[str, str]]) -> Precision:
        source, target = self.direction
        candidates = {word.strip(GLUE) for word in self.pipeline.codecs[target].words}
        tokenizers = self.pipeline.tokenizers[source], self.pipeline.tokenizers[target]
        return precision_at_1(self.words, dictionary, candidates, tokenizers)


def read_lexicon(folder: Path | None, to: str | None, initial: bool = False) -> WordList:
    """That of a model's embeddings, or the `initial` one. Prepared data has only the latter."""
    is_prepared = folder is not None and (folder / cache.RECORD).is_file()
    folder = folder if folder and is_prepared else find_model(folder)
    pipeline, direction = TextPipeline.load(folder), direction_into(to, folder)
    if initial or is_prepared:
        if not pipeline.has_lexicon:
            raise UserError(
                f"{folder} has no initial lexicon, since its recipe uses none: "
                "prepare the text with --recipe basic to get one"
            )
        lexicon, words = (
            pipeline.lexicons[direction.source],
            pipeline.codecs[direction.source].words,
        )
        translations = {word: lexicon.translate(word) for word in words}
    else:
        start_tensorflow()
        from unmt_tf.model.saving import load_model
        from unmt_tf.translation.learned_lexicon import learned_lexicon

        translations = learned_lexicon(load_model(folder).model, pipeline, direction)
    return WordList.of_tokens(translations, pipeline, direction)

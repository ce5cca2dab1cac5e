"""The part of a run's config that decides what the stages do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from data_prep.common.options import DataOptions, LexiconOptions, TeacherOptions, TextOptions

Embeddings = Literal["cross-lingual", "monolingual"]
LexiconSource = Literal["model", "teacher", "spelling", "alignment", "induction"]


@dataclass(frozen=True)
class Settings:
    """What to prepare, and how.

    Attributes:
        languages: The two labels, sorted.
        embeddings: The kind of word vectors that initialize the model, or None for random ones.
        width: The model's width, which initial embeddings must have.
        synthetic_sources: Whether training reads translations that are made before it starts.
        initial_model: A trained model whose tokenizers, vocabulary and lexicon are kept.
    """

    languages: Sequence[str]
    data: DataOptions
    text: TextOptions = TextOptions()
    lexicon: LexiconOptions = LexiconOptions()
    teacher: TeacherOptions = TeacherOptions()
    embeddings: Embeddings | None = "cross-lingual"
    width: int = 128
    synthetic_sources: bool = True
    initial_model: Path | None = None

    @property
    def cache(self) -> Path:
        return self.data.cache_folder

    @property
    def lexicon_source(self) -> LexiconSource | None:
        """Where the lexicon comes from, or None if nothing in the run would use one."""
        if self.initial_model:
            return "model"
        if self.lexicon.method in ("teacher", "spelling", "alignment"):
            return self.lexicon.method
        # The default vocabulary leaves rare words to the lexicon.
        translates_rare_words = self.text.vocabulary == "pieces" and not self.data.pretrained
        if translates_rare_words or self.synthetic_sources or self.embeddings == "cross-lingual":
            return "induction"
        return None

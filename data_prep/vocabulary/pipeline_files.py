"""Reads single parts of a saved `TextPipeline`, which is faster than loading all of it."""

from collections.abc import Sequence
from pathlib import Path

from data_prep.common.files import read_json
from data_prep.tokenization.tokenizers import TOKENIZERS, Tokenizer
from data_prep.vocabulary.codec import Codec, MonolingualCodec
from data_prep.vocabulary.joint_codec import JointCodec, is_joint
from data_prep.vocabulary.word_codec import WordCodec

FORMAT = 1
SETTINGS = "pipeline.json"


def saved_languages(folder: Path) -> list[str]:
    """Returns the two labels of the pipeline in the folder, without loading the rest of it."""
    return read_json(folder / SETTINGS, FORMAT)["languages"]


def saved_edits_drafts(folder: Path) -> bool:
    """Returns `edits_drafts` of the pipeline in the folder, without loading the rest of it."""
    return read_json(folder / SETTINGS, FORMAT).get("edits_drafts", False)


def saved_reads_lexicon(folder: Path) -> bool:
    """Returns `has_reliable_lexicon` of the pipeline in the folder, without loading the rest."""
    return saved_edits_drafts(folder) or "own_words" in read_json(folder / SETTINGS, FORMAT)


def load_codecs(folder: Path, languages: Sequence[str]) -> list[Codec]:
    """Returns each language's codec. The files in the folder show which class it has."""
    if WordCodec.is_saved(folder, languages[0]):
        return [WordCodec.load(folder, language) for language in languages]
    load = JointCodec.load if is_joint(folder) else MonolingualCodec.load
    return [load(folder, language) for language in languages]


def load_tokenizers(folder: Path, name: str, languages: Sequence[str]) -> list[Tokenizer]:
    """Returns each language's tokenizer of that name, with what it learned from the text."""
    return [TOKENIZERS[name].load(folder, language) for language in languages]

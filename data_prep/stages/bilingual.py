"""The bilingual stage: the user's dictionary, parallel sentences and encoder, as word pairs."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json
from data_prep.common.messages import Notices
from data_prep.corpora.bilingual import BilingualInputs, TextPair
from data_prep.lexicon.bilingual_data import (
    NO_BILINGUAL_DATA,
    BilingualData,
    TokenPair,
    check_language_order,
)
from data_prep.lexicon.encoder_vectors import MAX_SENTENCE, WordVectors, word_vectors
from data_prep.pretrained.bert import PretrainedEncoder
from data_prep.stages.cache import Stage
from data_prep.stages.parallel import segment_pairs
from data_prep.stages.settings import Settings
from data_prep.stages.tokens import TokenizedText, cased_file, load_words
from data_prep.tokenization.tokens import detokenize
from data_prep.vocabulary.pipeline_files import load_tokenizers

STAGE = Stage("bilingual", "reading the dictionary and the parallel sentences")
ENCODER_STAGE = Stage("encoder", "encoding each word in its contexts", version=2)
_FILE = "bilingual.json"
# This many of a language's commonest words show whether a column is in that language.
_COMMON_WORDS = 5000
# Example sentences are chosen from a sample of this many tokens, which bounds the search time.
_SEARCHED_TOKENS = 16_000_000
# The encoder reads this many tokens for each known word, up to a total. More tokens give steadier
# vectors, and the encoder's time grows with them.
_ENCODED_TOKENS_PER_WORD, _MAX_ENCODED_TOKENS = 5, 100_000


@dataclasses.dataclass(frozen=True)
class _Stored:
    words: list[tuple[str, str]]
    sentences: list[TokenPair]
    encoder_folders: list[str]  # They lie beside the stage's own folder.


def run(settings: Settings, tokens_folder: Path, inputs: BilingualInputs) -> Path | None:
    """Returns the stage's folder, or None if there are no inputs or no lexicon to induce."""
    if not inputs or settings.lexicon_source in (None, "model", "alignment"):
        return None
    encoder_folders = [
        _run_encoder(settings, tokens_folder, language, inputs.encoder)
        for language in settings.languages
        if inputs.encoder
    ]
    return STAGE.run(
        settings.cache,
        [tokens_folder.name, inputs.hashes, *(folder.name for folder in encoder_folders)],
        lambda folder: _write(folder, tokens_folder, settings, inputs, encoder_folders),
    )


def _write(
    folder: Path,
    tokens_folder: Path,
    settings: Settings,
    inputs: BilingualInputs,
    encoder_folders: Sequence[Path],
) -> Notices:
    tokenizers = load_tokenizers(tokens_folder, settings.text.tokenizer, settings.languages)
    forms = [load_words(tokens_folder, language).forms for language in settings.languages]

    def tokenized(pairs: list[TextPair], remedy: str) -> list[TokenPair]:
        found = [pair for lines in pairs for pair in segment_pairs(lines, tokenizers)]
        check_language_order(found, [set(side[:_COMMON_WORDS]) for side in forms], remedy)
        return found

    remedy = "--dictionary: its columns follow --pair, or a header with the two labels"
    entries = tokenized(inputs.entries, remedy)
    sentences = tokenized(inputs.sentences, "--parallel: give each file its own label")
    phrases = [pair for pair in entries if any(" " in detokenize(side) for side in pair)]
    # A single word may be several tokens, of which the longest is the word without its affixes.
    words = [
        (max(first, key=len).lower(), max(second, key=len).lower())
        for first, second in entries
        if " " not in detokenize(first) + detokenize(second)
    ]
    if sentences:
        # This imports Numba, which is slow.
        from data_prep.synthetic.phrase_based.parallel_text import aligned_words

        words += aligned_words(sentences)
    words = list(dict.fromkeys(words))
    stored = _Stored(words, sentences + phrases, [path.name for path in encoder_folders])
    write_json(folder / _FILE, dataclasses.asdict(stored))
    if not (inputs.entries or inputs.sentences):
        return Notices()

    first_words, second_words = map(set, forms)
    usable = sum(first in first_words and second in second_words for first, second in words)
    notices = Notices([f"{usable:,} of your {len(words):,} word pairs occur in the two texts"])
    if inputs.leaked:
        notices.info.append(f"{inputs.leaked:,} of your pairs were dropped as dev or test text")
    return notices


def _run_encoder(
    settings: Settings, tokens_folder: Path, language: str, encoder: PretrainedEncoder
) -> Path:
    """Returns the folder of one language's vectors, which other pairs with that text share."""
    tokenizer = settings.text.tokenizer

    def write(folder: Path) -> Notices:
        words = load_words(tokens_folder, language)
        text = TokenizedText.sample(tokens_folder, language, tokenizer, _SEARCHED_TOKENS)
        token_budget = min(_MAX_ENCODED_TOKENS, _ENCODED_TOKENS_PER_WORD * words.known)
        found = word_vectors(encoder, text.sentences(MAX_SENTENCE), words, token_budget, language)
        if not found.forms:
            raise UserError(f"--encoder needs short {language} sentences: give running text")
        write_json(folder / "forms.json", {"forms": found.forms})
        np.save(folder / "vectors.npy", found.vectors.astype(np.float16))
        return Notices([f"{language}: the encoder gives vectors for {len(found.forms):,} words"])

    inputs = [language, tokenizer, sha256(cased_file(tokens_folder, language)), encoder.digest]
    return ENCODER_STAGE.run(settings.cache, inputs, write)


def load_bilingual(folder: Path | None) -> BilingualData:
    """Returns what the stage wrote into `folder`, or empty data if the stage did not run."""
    if folder is None:
        return NO_BILINGUAL_DATA
    stored = msgspec.convert(read_json(folder / _FILE), _Stored)
    vectors = [_load_encoder_vectors(folder.with_name(name)) for name in stored.encoder_folders]
    return BilingualData(stored.words, stored.sentences, vectors)


def _load_encoder_vectors(folder: Path) -> WordVectors:
    vectors = np.load(folder / "vectors.npy").astype(np.float32)
    return WordVectors(read_json(folder / "forms.json")["forms"], vectors)

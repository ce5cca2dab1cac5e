"""The encoder stage: one language's word vectors, from the encoder of `--encoder`."""

from pathlib import Path

import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.common.messages import Notices
from data_prep.lexicon.encoder_vectors import MAX_SENTENCE, WordVectors, word_vectors
from data_prep.pretrained.bert import PretrainedEncoder
from data_prep.stages.cache import Stage
from data_prep.stages.ids import TokenizedText
from data_prep.stages.tokens import load_words

STAGE = Stage("encoder", "encoding each word in its contexts", version=2)
_SEARCHED_TOKENS = 16_000_000  # A longer text is sampled.
_MAX_TOKENS, _TOKENS_A_WORD = 100_000, 5  # that the encoder reads, in all and for each known word


def write(
    folder: Path, tokens_folder: Path, language: str, tokenizer: str, encoder: PretrainedEncoder
) -> Notices:
    words = load_words(tokens_folder, language)
    text = TokenizedText.sample(tokens_folder, language, tokenizer, _SEARCHED_TOKENS)
    tokens = min(_MAX_TOKENS, _TOKENS_A_WORD * words.known)
    found = word_vectors(encoder, text.sentences(MAX_SENTENCE), words, tokens, language)
    if not found.forms:
        raise UserError(f"--encoder needs short {language} sentences: give running text")
    write_json(folder / "forms.json", {"forms": found.forms})
    np.save(folder / "vectors.npy", found.vectors.astype(np.float16))
    return Notices([f"{language}: the encoder gives vectors for {len(found.forms):,} words"])


def load_word_vectors(folder: Path) -> WordVectors:
    vectors = np.load(folder / "vectors.npy").astype(np.float32)
    return WordVectors(read_json(folder / "forms.json")["forms"], vectors)

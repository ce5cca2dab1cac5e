"""Turns raw strings into tokens and ids, with the ops of tensorflow-text."""

import tensorflow as tf
import tensorflow_text

from data_prep.common.normalization import NORMALISE_RULES, Rules
from data_prep.tokenization.tokens import TOKENIZE_RULES
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, PLACEHOLDERS
from unmt_tf.exports.subword_models import without_paths


def _rewrite(lines: tf.Tensor, rules: Rules) -> tf.Tensor:
    """Returns the lines after each (pattern, replacement) rule has been applied in turn."""
    for pattern, replacement in rules:
        lines = tf.strings.regex_replace(lines, pattern, replacement)
    return lines


def tokenize(lines: tf.Tensor) -> tf.RaggedTensor:
    """Normalises and tokenizes a vector of raw lines, and returns [lines, (tokens)] strings."""
    lines = tensorflow_text.normalize_utf8(_rewrite(lines, NORMALISE_RULES), "NFC")
    return tensorflow_text.WhitespaceTokenizer().tokenize(_rewrite(lines, TOKENIZE_RULES))


class GraphCodec(tf.Module):
    """Encodes one language's tokens to the same ids as `Codec.encode` does in Python."""

    def __init__(self, codec: MonolingualCodec) -> None:
        super().__init__()
        self._id_offset = codec.first_id - 1
        # A loaded SavedModel keeps one tokenizer for each name, so each language needs its own.
        name = f"pieces_{codec.first_id}"
        model = without_paths(codec.model)
        self._subwords = tensorflow_text.SentencepieceTokenizer(model, name=name)
        self._known_words = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(codec.words, [1] * len(codec.words)), 0
        )

    def is_known(self, tokens: tf.Tensor) -> tf.Tensor:
        """Returns whether each token, in lower case, is one of the language's known words."""
        return self._known_words.lookup(tf.strings.lower(tokens, encoding="utf-8")) == 1

    @tf.function(input_signature=[tf.RaggedTensorSpec([None, None], tf.string)], autograph=False)
    def encode(self, tokens: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Returns the [rows, (ids)] of [rows, (tokens)], and each row's tokens to copy through.

        An unknown token is encoded as a placeholder, and is copied into the translation later.
        """
        is_copied = ~self.is_known(tokens.values)
        copied = tf.ragged.boolean_mask(tokens, tokens.with_values(is_copied))
        number_in_row = tf.cast(tf.ragged.range(copied.row_lengths()).values, tf.int32)
        # `placeholders` and `subwords` are [tokens, (ids)]. Each token has ids in only one of them.
        placeholders = tf.RaggedTensor.from_row_lengths(
            FIRST_PLACEHOLDER + number_in_row % PLACEHOLDERS, tf.cast(is_copied, tf.int64)
        )
        words = tf.where(is_copied, "", tf.strings.lower(tokens.values, encoding="utf-8"))
        subwords = self._subwords.tokenize(words) + self._id_offset
        ids = tokens.with_values(tf.concat([subwords, placeholders], axis=1)).merge_dims(1, 2)
        return ids, copied

"""The default text pipeline as TensorFlow ops: raw strings in, ids out."""

import itertools

import tensorflow as tf
import tensorflow_text as text

from data_prep.text.own_pieces import OwnPieces
from data_prep.text.symbols import FIRST_SLOT, SLOTS
from data_prep.text.tokens import NORMALISE_RULES, TOKENIZE_RULES, Rules
from data_prep.text.translation import Encoded


def _rewrite(lines: tf.Tensor, rules: Rules) -> tf.Tensor:
    for pattern, replacement in rules:
        lines = tf.strings.regex_replace(lines, pattern, replacement)
    return lines


def tokenize(lines: tf.Tensor) -> tf.RaggedTensor:
    """`normalise` and then `tokenize`."""
    lines = text.normalize_utf8(_rewrite(lines, NORMALISE_RULES), "NFC")
    return text.WhitespaceTokenizer().tokenize(_rewrite(lines, TOKENIZE_RULES))


class GraphCodec(tf.Module):
    """Gives what `Codec.encode` gives in Python."""

    def __init__(self, codec: OwnPieces) -> None:
        super().__init__()
        self._offset = codec.first_id - 1
        # A loaded SavedModel keeps one tokenizer for each name, so each language needs its own.
        self._pieces = text.SentencepieceTokenizer(codec.model, name=f"pieces_{codec.first_id}")
        self._known = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(codec.words, [1] * len(codec.words)), 0
        )

    def is_known(self, tokens: tf.Tensor) -> tf.Tensor:
        return self._known.lookup(tf.strings.lower(tokens, encoding="utf-8")) == 1

    def encode_lists(self, sources: list[list[str]]) -> list[Encoded]:
        flat, lengths = list(itertools.chain(*sources)), list(map(len, sources))
        ids, carried = self.encode(tf.RaggedTensor.from_row_lengths(flat, lengths))
        tokens = ([token.decode() for token in own] for own in carried.to_list())
        return list(zip(ids.to_list(), tokens, strict=True))

    @tf.function(input_signature=[tf.RaggedTensorSpec([None, None], tf.string)], autograph=False)
    def encode(self, tokens: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """The ids of each row, and its tokens to carry over."""
        words = tf.strings.lower(tokens.values, encoding="utf-8")
        carried = 1 - self._known.lookup(words)
        before = tf.cumsum(tf.concat([[0], carried], axis=0))
        in_line = before[:-1] - tf.gather(
            tf.gather(before, tokens.row_splits), tokens.value_rowids()
        )
        slots = tf.boolean_mask(FIRST_SLOT + in_line % SLOTS, carried == 1)
        slots = tf.RaggedTensor.from_row_lengths(slots, tf.cast(carried, tf.int64))
        pieces = self._pieces.tokenize(tf.where(carried == 1, "", words)) + self._offset
        ids = tokens.with_values(tf.concat([pieces, slots], axis=1)).merge_dims(1, 2)
        return ids, tf.ragged.boolean_mask(tokens, tokens.with_values(carried == 1))

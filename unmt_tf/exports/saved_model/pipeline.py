"""The default `TextPipeline` as TensorFlow ops, from raw lines to raw translations."""

import sys
from collections.abc import Callable

import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.exports.saved_model import placeholders, segments, strings
from unmt_tf.exports.saved_model.codec import GraphCodec, tokenize
from unmt_tf.exports.saved_model.strings import StringMap

# The model with its search: takes [segments, (source ids)], and returns padded [segments, ids].
TranslateIds = Callable[[tf.RaggedTensor], tf.Tensor]


def _detokenize(rows: tf.RaggedTensor) -> tf.Tensor:
    """Joins each row of tokens into a string, with no space where a token is marked with GLUE."""
    lines = tf.strings.reduce_join(rows, axis=1, separator=" ")
    lines = tf.strings.regex_replace(lines, f" ?{GLUE}+ ?", "")
    return tf.strings.strip(tf.strings.regex_replace(lines, "  +", " "))


def _choose_rows(
    is_first: tf.Tensor, first: tf.RaggedTensor, second: tf.RaggedTensor
) -> tf.RaggedTensor:
    """Returns the row of `first` where `is_first` is true, and that of `second` elsewhere."""
    rows = tf.range(first.nrows())
    return tf.gather(tf.concat([first, second], 0), tf.where(is_first, rows, rows + first.nrows()))


def _last_tokens(rows: tf.RaggedTensor) -> tf.Tensor:
    """Returns the last token of each row. No row may be empty."""
    return tf.gather(rows.values, rows.row_limits() - 1)


class GraphPipeline(tf.Module):
    """Does all the text processing before and after the model, for one direction."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        super().__init__()
        source_codec = pipeline.codecs[direction.source]
        assert isinstance(source_codec, MonolingualCodec)
        self._source_codec = GraphCodec(source_codec)
        self._target_codec = pipeline.codecs[direction.target]
        self._max_tokens = pipeline.max_tokens
        lexicon, casing = pipeline.lexicons[direction.source], self._target_codec.casing
        self._stem_letters = lexicon.stem_letters
        self._words, self._stems = StringMap(lexicon.words), StringMap(lexicon.stems)
        self._cased_forms = StringMap(casing.forms)
        self._openers = StringMap({symbol: symbol for symbol in casing.openers})
        characters = map(chr, range(sys.maxunicode + 1))
        self._capitals = StringMap({c: c.title() for c in characters if c != c.title()})

    def __call__(self, lines: tf.Tensor, translate_ids: TranslateIds) -> tf.Tensor:
        """Returns the translation of each of a vector of raw lines.

        A segment with no known word is translated by the lexicon, since the model would make
        words up. `translate_ids` gets such a segment as an empty row.
        """
        # An extra line, which is dropped at the end, ensures that no tensor is empty.
        lines = tf.concat([tf.strings.unicode_transcode(lines, "UTF-8", "UTF-8"), ["."]], axis=0)
        sources_by_line = segments.split(tokenize(lines), self._max_tokens)
        sources = sources_by_line.values  # [segments, tokens]
        has_letter = strings.any_character(str.isalpha, sources.values)
        is_known_word = has_letter & self._source_codec.is_known(sources.values)
        needs_model = tf.reduce_any(sources.with_values(is_known_word), axis=1)

        ids, copied = self._source_codec.encode(sources)
        is_model_input = ids.with_values(tf.repeat(needs_model, ids.row_lengths()))
        output_ids = translate_ids(tf.ragged.boolean_mask(ids, is_model_input))
        from_model = placeholders.fill_placeholders(
            placeholders.decode(self._target_codec, output_ids),
            ids,
            copied.with_values(self._look_up(copied.values)),
        )
        from_lexicon = tf.where(has_letter, self._look_up(sources.values), sources.values)

        outputs = _choose_rows(needs_model, from_model, sources.with_values(from_lexicon))
        outputs_by_line = sources_by_line.with_values(self._complete(outputs, sources))
        return self._join(outputs_by_line, sources_by_line)[:-1]

    def _look_up(self, tokens: tf.Tensor) -> tf.Tensor:
        """Returns each token's translation by word or else by stem, as `Lexicon.translate` does."""
        stems = tokens
        if self._stem_letters:
            is_letters = strings.all_characters(str.isalpha, tokens)
            stems = tf.where(is_letters, strings.prefix(tokens, self._stem_letters), tokens)
        lower = tf.strings.lower(tokens, encoding="utf-8")
        translation = self._words.get(lower)
        by_word = tf.where(translation == lower, tokens, translation)
        return tf.where(translation == "", self._stems.get(stems, tokens), by_word)

    def _complete(self, outputs: tf.RaggedTensor, sources: tf.RaggedTensor) -> tf.RaggedTensor:
        """Replaces each empty output with its source, and adds a final stop that an output lost."""
        outputs = _choose_rows(_detokenize(outputs) != "", outputs, sources)
        stops = _last_tokens(sources)
        ends_in_word = strings.any_character(str.isalnum, _last_tokens(outputs), slice(-1, None))
        lacks_stop = segments.ends_sentence(stops) & ends_in_word
        added = tf.ragged.boolean_mask(self._look_up(stops)[:, None], lacks_stop[:, None])
        return tf.concat([outputs, added], axis=1)

    def _join(self, outputs: tf.RaggedTensor, sources: tf.RaggedTensor) -> tf.Tensor:
        """Returns one cased, detokenized string for each row of [lines, (segments), (tokens)].

        A line begins with a capital unless its source begins in lower case.
        """
        codes = strings.code_points(tf.strings.reduce_join(sources.merge_dims(1, 2), axis=1))
        is_letter = codes.with_values(strings.passes(str.isalpha, codes.values))
        first_letter = tf.ragged.boolean_mask(codes, is_letter).to_tensor(shape=[None, 1])[:, 0]
        capital_first = ~strings.passes(str.islower, first_letter)
        lines = outputs.merge_dims(1, 2)
        return _detokenize(lines.with_values(self._restore_case(lines, capital_first)))

    def _restore_case(self, lines: tf.RaggedTensor, capital_first: tf.Tensor) -> tf.Tensor:
        """Returns the flat tokens of `lines` in their usual case, as `Casing.restore` does.

        `capital_first` says for each line whether its first word gets a capital.
        """
        tokens = lines.values
        opens_line = strings.positions_in_row(lines) == 0
        is_word = strings.is_word(tokens)
        is_opener = ~is_word & (self._openers.get(tokens) != "")
        # A capital is due at the start of a line, and after an opener such as a full stop.
        line_is_capitalised = tf.gather(capital_first, lines.value_rowids())
        capital_is_due = strings.fill_forward(
            tf.where(opens_line, line_is_capitalised, strings.previous(is_opener)),
            is_set=opens_line | strings.previous(is_word | is_opener),
        )
        forms = self._cased_forms.get(tokens, tokens)
        is_lower = strings.any_character(str.islower, forms)
        is_lower &= ~strings.any_character(str.istitle, forms)
        is_url = tf.strings.regex_full_match(forms, r".*\..*")
        initial = strings.prefix(forms, 1)
        rest = tf.strings.regex_replace(forms, "^.", "", replace_global=False)
        capitalised = self._capitals.get(initial, initial) + rest
        return tf.where(is_word & capital_is_due & is_lower & ~is_url, capitalised, forms)

"""`translate_lines` and the default `TextPipeline` in a graph: raw strings in and out."""

import sys
from collections.abc import Callable

import tensorflow as tf

from data_prep.text.own_pieces import OwnPieces
from data_prep.text.pipeline import TextPipeline
from data_prep.text.tokens import GLUE
from unmt_tf.data.graph_text import GraphCodec, tokenize
from unmt_tf.deploy import graph_carry, graph_segments
from unmt_tf.deploy import graph_strings as strings
from unmt_tf.deploy.graph_strings import Table

Decode = Callable[[tf.RaggedTensor], tf.Tensor]  # source ids, to padded ids of translations


def _detokenize(rows: tf.RaggedTensor) -> tf.Tensor:
    lines = tf.strings.reduce_join(rows, axis=1, separator=" ")
    lines = tf.strings.regex_replace(lines, f" ?{GLUE}+ ?", "")
    return tf.strings.strip(tf.strings.regex_replace(lines, "  +", " "))


def _either(
    is_first: tf.Tensor, first: tf.RaggedTensor, second: tf.RaggedTensor
) -> tf.RaggedTensor:
    rows = tf.range(first.nrows())
    return tf.gather(tf.concat([first, second], 0), tf.where(is_first, rows, rows + first.nrows()))


def _last(rows: tf.RaggedTensor) -> tf.Tensor:
    return tf.gather(rows.values, rows.row_limits() - 1)


class GraphPipeline(tf.Module):
    """One direction."""

    def __init__(self, pipeline: TextPipeline, to: int) -> None:
        super().__init__()
        source, glossary = pipeline.codecs[1 - to], pipeline.glossaries[1 - to]
        assert isinstance(source, OwnPieces)
        self._source, self._target = GraphCodec(source), pipeline.codecs[to]
        self._longest, self._stem_letters = pipeline.max_tokens, glossary.stem_letters
        self._words, self._stems = Table(glossary.words), Table(glossary.stems)
        self._forms = Table(self._target.casing.forms)
        self._openers = Table({each: each for each in self._target.casing.openers})
        letters = map(chr, range(sys.maxunicode + 1))
        self._capitals = Table({each: each.title() for each in letters if each != each.title()})

    def __call__(self, lines: tf.Tensor, decode: Decode) -> tf.Tensor:
        # One more line, which is dropped at the end, keeps every tensor from being empty.
        lines = tf.concat([tf.strings.unicode_transcode(lines, "UTF-8", "UTF-8"), ["."]], axis=0)
        by_line = graph_segments.split(tokenize(lines), self._longest)
        sources = by_line.values
        has_letter = strings.has(str.isalpha, sources.values)
        is_known = has_letter & self._source.is_known(sources.values)
        needs_model = tf.reduce_any(sources.with_values(is_known), axis=1)
        ids, carried = self._source.encode(sources)
        needed = tf.ragged.boolean_mask(
            ids, ids.with_values(tf.repeat(needs_model, ids.row_lengths()))
        )
        written = graph_carry.decode(self._target, decode(needed))
        written = graph_carry.fill_slots(
            written, ids, carried.with_values(self._look_up(carried.values))
        )
        looked_up = tf.where(has_letter, self._look_up(sources.values), sources.values)
        outputs = _either(needs_model, written, sources.with_values(looked_up))
        return self._join(by_line.with_values(self._completed(outputs, sources)), by_line)[:-1]

    def _look_up(self, tokens: tf.Tensor) -> tf.Tensor:
        lower, stems = tf.strings.lower(tokens, encoding="utf-8"), tokens
        if self._stem_letters:
            is_letters = strings.is_all(str.isalpha, tokens)
            stems = tf.where(is_letters, strings.opening(tokens, self._stem_letters), tokens)
        word = self._words.get(lower)
        known = tf.where(word == lower, tokens, word)
        return tf.where(word == "", self._stems.get(stems, tokens), known)

    def _completed(self, outputs: tf.RaggedTensor, sources: tf.RaggedTensor) -> tf.RaggedTensor:
        """No stretch is lost, and none loses its final stop."""
        outputs, stops = _either(_detokenize(outputs) != "", outputs, sources), _last(sources)
        is_open = strings.has(str.isalnum, _last(outputs), slice(-1, None))
        lacks = graph_segments.ends_sentence(stops) & is_open
        added = tf.ragged.boolean_mask(self._look_up(stops)[:, None], lacks[:, None])
        return tf.concat([outputs, added], axis=1)

    def _join(self, outputs: tf.RaggedTensor, sources: tf.RaggedTensor) -> tf.Tensor:
        codes = strings.characters(tf.strings.reduce_join(sources.merge_dims(1, 2), axis=1))
        is_letter = codes.with_values(strings.passes(str.isalpha, codes.values))
        first = tf.ragged.boolean_mask(codes, is_letter).to_tensor(shape=[None, 1])[:, 0]
        lines, is_capital = outputs.merge_dims(1, 2), ~strings.passes(str.islower, first)
        return _detokenize(lines.with_values(self._cased(lines, is_capital)))

    def _cased(self, lines: tf.RaggedTensor, capital_first: tf.Tensor) -> tf.Tensor:
        tokens, opens = lines.values, strings.columns(lines) == 0
        forms, is_word = self._forms.get(tokens, tokens), strings.is_word(tokens)
        is_opener = ~is_word & (self._openers.get(tokens) != "")
        at_first = tf.gather(capital_first, lines.value_rowids())
        is_due = tf.where(opens, at_first, strings.previous(is_opener))
        is_due = strings.latest(is_due, opens | strings.previous(is_word | is_opener))
        is_lower = strings.has(str.islower, forms) & ~strings.has(str.istitle, forms)
        is_lower &= ~tf.strings.regex_full_match(forms, r".*\..*")
        first, rest = strings.opening(forms, 1), tf.strings.regex_replace(forms, "^.", "", False)
        return tf.where(is_word & is_due & is_lower, self._capitals.get(first, first) + rest, forms)

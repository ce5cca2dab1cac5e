"""Stages 3 and 4: word vectors; then the lexicon, the starting embeddings and the training ids."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from data_prep.errors import UserError
from data_prep.lexicon import cooccurrence
from data_prep.lexicon.similarity import mutual_pairs, unit
from data_prep.lexicon.vectors import piece_vectors, procrustes, train_vectors
from data_prep.lexicon.word_by_word import DROPPED, Side, WordByWord, transport_plan
from data_prep.lexicon.words import Stems, richer_language
from data_prep.options import LexiconOptions
from data_prep.stages.text import load_words
from data_prep.store import Ints, write_sentences
from data_prep.text.codec import Codec
from data_prep.text.lines import stored_lines
from data_prep.text.pipeline import TextPipeline
from data_prep.text.segments import segments
from data_prep.text.symbols import FIRST_PIECE, FIRST_SLOT, SLOTS

_BLOCK = 50_000
_ENOUGH_TOKENS = 20_000_000  # for vectors that are only a start
_PULL = 0.7  # of a word's vector towards its translation's, which the rotation alone leaves far off
log = logging.getLogger(__name__)


def write_vectors(
    folder: Path, text: Path, languages: Sequence[str], width: int, epochs: int
) -> None:
    for language in languages:
        words = load_words(text, language)
        passes = min(epochs, max(1, _ENOUGH_TOKENS // len(words.lines.ids)))
        vectors = train_vectors(text / f"tokens.{language}", words.forms, width, passes)
        np.save(folder / f"vectors.{language}.npy", vectors)


def write_start(
    folder: Path,
    text: Path,
    vectors: Path,
    languages: Sequence[str],
    options: LexiconOptions,
    max_tokens: int,
) -> None:
    words = [load_words(text, language) for language in languages]
    codecs = [Codec.load(text, language) for language in languages]
    richer = richer_language(*words)
    stems = [Stems(words[i], options.stem * (i == richer), options.size) for i in (0, 1)]
    scores = cooccurrence.match(words, stems, options.window, options.spelling)

    x, z = (np.load(vectors / f"vectors.{language}.npy") for language in languages)
    rows, columns = mutual_pairs(scores)
    x = x @ procrustes(x[stems[0].commonest_word[rows]], z[stems[1].commonest_word[columns]])
    sides = [Side(words[0], stems[0], x), Side(words[1], stems[1], z)]
    lexicons = [WordByWord(sides[0], sides[1], scores), WordByWord(sides[1], sides[0], scores.T)]
    TextPipeline(languages, codecs, [each.glossary() for each in lexicons], max_tokens).save(folder)

    embeddings = [np.zeros((FIRST_PIECE, x.shape[1]), np.float32)]
    plan = transport_plan(
        scores, stems[0].counts, stems[1].counts, options.temperature, options.unmatched
    )
    for i, language in enumerate(languages):
        best = lexicons[i].best
        pulled = unit(sides[i].vectors + _PULL * (best >= 0)[:, None] * sides[1 - i].vectors[best])
        embeddings.append(piece_vectors(codecs[i], words[i], pulled))
        tokens = text / f"tokens.{language}"
        rng = np.random.default_rng(i)
        sample = functools.partial(lexicons[i].sample, plan=plan.T if i else plan, rng=rng)
        kept = functools.partial(_kept_segments, tokens, max_tokens)
        real = (codecs[i].encode(each, number)[0] for number, each in enumerate(kept(language)))
        write_sentences(folder / f"real.{language}", real)
        start = _word_by_word_ids(kept(), codecs[i], codecs[1 - i], sample)
        write_sentences(folder / f"start.{language}", start)
    np.save(folder / "embeddings.npy", np.concatenate(embeddings))


def _kept_segments(tokens: Path, max_tokens: int, report_as: str = "") -> Iterator[list[str]]:
    kept = dropped = 0
    for line in stored_lines(tokens):
        for segment in segments(line.split(), max_tokens):
            if len(segment) <= max_tokens:
                kept += 1
                yield segment
            else:
                dropped += 1
    if report_as and not kept:
        raise UserError(f"every {report_as} sentence is too long: raise text.max_tokens")
    if report_as:
        log.info("%s: %d sentences; %d over text.max_tokens dropped", report_as, kept, dropped)


def _word_by_word_ids(
    sentences: Iterator[list[str]], source: Codec, target: Codec, sample: Callable[[Ints], Ints]
) -> Iterator[list[int]]:
    """Sampled translations of `sentences`. Carried words keep the slots of the real sentence."""
    number_of = {word: number for number, word in enumerate(source.words)}
    spelling: dict[int, list[int]] = dict(enumerate(target.spelling.values())) | {DROPPED: []}
    numbered = enumerate(sentences)
    while block := list(itertools.islice(numbered, _BLOCK)):
        known = [number_of[token] for _, tokens in block for token in tokens if token in number_of]
        translations = iter(sample(np.array(known, np.int64)).tolist())
        for first_slot, tokens in block:
            slots = (FIRST_SLOT + slot % SLOTS for slot in itertools.count(first_slot))
            ids: list[int] = []
            for token in tokens:
                ids += spelling[next(translations)] if token in number_of else [next(slots)]
            yield ids

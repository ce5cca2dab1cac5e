"""Stage 5: the lexicon, the starting embeddings and the training ids."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from data_prep.lexicon.similarity import unit
from data_prep.lexicon.sources import Sources
from data_prep.lexicon.transport import transport_plan
from data_prep.lexicon.vectors import piece_vectors
from data_prep.lexicon.word_by_word import WordByWord
from data_prep.options import LexiconOptions, TextOptions
from data_prep.stages.cache import Notices
from data_prep.stages.lexicon import by_cooccurrence, by_vecmap, sharpened
from data_prep.stages.sentences import Tokenized, fitting_max_tokens, write_real
from data_prep.stages.text import load_words
from data_prep.store import Sentences, write_sentences
from data_prep.text.pipeline import TextPipeline, load_codecs
from data_prep.text.tokenizers import TOKENIZERS

_PULL = 0.7  # of a word's vector towards its translation's, which the rotation alone leaves far off


def write_start(
    folder: Path,
    text: Path,
    vocabulary: Path,
    vectors: Path,
    languages: Sequence[str],
    options: LexiconOptions,
    text_options: TextOptions,
) -> Notices:
    notices, tokenizer = Notices(), text_options.tokenizer
    words = [load_words(text, each) for each in languages]
    shares = [Fraction(text_options.most_lines or len(own.lines), len(own.lines)) for own in words]
    texts = [
        Tokenized(text / f"cased.{language}", TOKENIZERS[tokenizer](language), share)
        for language, share in zip(languages, shares, strict=True)
    ]
    max_tokens = fitting_max_tokens(texts, text_options.max_tokens)
    codecs = load_codecs(vocabulary, languages)
    induce, pull = (by_cooccurrence, _PULL) if options.method == "cooccurrence" else (by_vecmap, 0)
    unmapped = [np.load(vectors / f"vectors.{language}.npy") for language in languages]
    sides, scores = induce(words, unmapped, options, notices)
    counts = sides[0].stems.counts, sides[1].stems.counts
    plan = transport_plan(scores, *counts, options.temperature, options.unmatched)
    sides, plan, tables = sharpened(sides, plan, options)
    scores = plan[:-1, :-1] if options.refinements else scores
    lexicons = [WordByWord(sides[0], sides[1], scores), WordByWord(sides[1], sides[0], scores.T)]

    embeddings, monolingual = np.zeros((2, codecs[-1].ids.stop, unmapped[0].shape[1]), np.float32)
    for i, language in enumerate(languages):
        best = lexicons[i].best
        pulled = unit(sides[i].vectors + pull * (best >= 0)[:, None] * sides[1 - i].vectors[best])
        embeddings[codecs[i].ids] += piece_vectors(codecs[i], words[i], pulled)
        monolingual[codecs[i].ids] += piece_vectors(codecs[i], words[i], unmapped[i])
        write_real(folder, texts[i], language, codecs[i], max_tokens, notices)
        sources = Sources(lexicons[i], plan.T if i else plan, tables[i], options.insertions, seed=i)
        start = sources.ids(texts[i].kept_sentences(max_tokens), codecs[i], codecs[1 - i])
        write_sentences(folder / f"start.{language}", start)
    np.save(folder / "embeddings.npy", unit(embeddings))
    np.save(folder / "monolingual.npy", unit(monolingual))
    glossaries = [each.glossary() for each in lexicons]
    expansion = _expansion(*(Sentences(folder / f"real.{language}") for language in languages))
    TextPipeline(languages, codecs, glossaries, max_tokens, expansion, tokenizer).save(folder)
    return notices


def _expansion(first: Sentences, second: Sentences) -> list[int]:
    """More than 1 into a script with a token for each character, such as Thai."""
    ratio = float(first.lengths().mean() / second.lengths().mean())
    return [max(1, round(each)) for each in (ratio, 1 / ratio)]

"""Stage 4: the lexicon, the starting embeddings and the training ids."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from data_prep.lexicon import cooccurrence
from data_prep.lexicon.similarity import mutual_pairs, unit
from data_prep.lexicon.vectors import piece_vectors, procrustes
from data_prep.lexicon.word_by_word import DROPPED, Side, WordByWord, transport_plan
from data_prep.lexicon.words import Stems, richer_language
from data_prep.options import LexiconOptions
from data_prep.stages.cache import Notices
from data_prep.stages.sentences import fitting_max_tokens, kept_sentences, write_real
from data_prep.stages.text import load_words
from data_prep.store import Ints, Sentences, write_sentences
from data_prep.text.codec import Codec
from data_prep.text.pipeline import TextPipeline
from data_prep.text.symbols import FIRST_PIECE, FIRST_SLOT, SLOTS

_BLOCK = 50_000
_PULL = 0.7  # of a word's vector towards its translation's, which the rotation alone leaves far off


def write_start(
    folder: Path,
    text: Path,
    vectors: Path,
    languages: Sequence[str],
    options: LexiconOptions,
    max_tokens: int,
) -> Notices:
    notices, tokens = Notices(), [text / f"tokens.{language}" for language in languages]
    max_tokens = fitting_max_tokens(tokens, max_tokens)
    words = [load_words(text, language) for language in languages]
    codecs = [Codec.load(text, language) for language in languages]
    richer = richer_language(*words)
    stems = [Stems(words[i], options.stem * (i == richer), options.size) for i in (0, 1)]
    matching = cooccurrence.match(words, stems, options.window, options.spelling)
    scores, stability = matching.scores, f"{matching.stability:.0%} of its pairs are stable"
    notices.choices.append(f"The clearest lexicon starts from {matching.start}; {stability}")
    if matching.stability < cooccurrence.LEAST_STABILITY:
        notices.caveats.append(
            f"the start looks failed (only {stability}), so expect wrong words: give more text, "
            "on the same topics in both languages, or try another lexicon.stem"
        )

    x, z = (np.load(vectors / f"vectors.{language}.npy") for language in languages)
    rows, columns = mutual_pairs(scores)
    x = x @ procrustes(x[stems[0].commonest_word[rows]], z[stems[1].commonest_word[columns]])
    sides = [Side(words[0], stems[0], x), Side(words[1], stems[1], z)]
    lexicons = [WordByWord(sides[0], sides[1], scores), WordByWord(sides[1], sides[0], scores.T)]

    embeddings = [np.zeros((FIRST_PIECE, x.shape[1]), np.float32)]
    plan = transport_plan(
        scores, stems[0].counts, stems[1].counts, options.temperature, options.unmatched
    )
    for i, language in enumerate(languages):
        best = lexicons[i].best
        pulled = unit(sides[i].vectors + _PULL * (best >= 0)[:, None] * sides[1 - i].vectors[best])
        embeddings.append(piece_vectors(codecs[i], words[i], pulled))
        rng = np.random.default_rng(i)
        sample = functools.partial(lexicons[i].sample, plan=plan.T if i else plan, rng=rng)
        write_real(folder, tokens[i], language, codecs[i], max_tokens, notices)
        kept = kept_sentences(tokens[i], max_tokens)
        start = _word_by_word_ids(kept, codecs[i], codecs[1 - i], sample)
        write_sentences(folder / f"start.{language}", start)
    np.save(folder / "embeddings.npy", np.concatenate(embeddings))
    glossaries = [each.glossary() for each in lexicons]
    expansion = _expansion(*(Sentences(folder / f"real.{language}") for language in languages))
    TextPipeline(languages, codecs, glossaries, max_tokens, expansion).save(folder)
    return notices


def _expansion(first: Sentences, second: Sentences) -> list[int]:
    """More than 1 into a script with a token for each character, such as Thai."""
    ratio = float(first.lengths().mean() / second.lengths().mean())
    return [max(1, round(each)) for each in (ratio, 1 / ratio)]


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

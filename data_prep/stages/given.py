"""The given stage: the user's dictionary and parallel sentences, as tokens and pairs of words."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import msgspec

from data_prep.common.files import read_json, write_json
from data_prep.common.messages import Notices
from data_prep.corpora.bilingual import BilingualInputs, TextPair
from data_prep.lexicon.bilingual_data import (
    NO_BILINGUAL_DATA,
    BilingualData,
    TokenPair,
    require_right_way_round,
)
from data_prep.stages.cache import Stage
from data_prep.stages.encoder import load_word_vectors
from data_prep.stages.parallel import segment_pairs
from data_prep.stages.tokens import load_words
from data_prep.tokenization.tokens import detokenize
from data_prep.vocabulary.pipeline import load_tokenizers

STAGE = Stage("given", "reading the given words and sentences", version=2)
_GIVEN = "given.json"
_COMMON_WORDS = 5000


@dataclasses.dataclass(frozen=True)
class _Stored:
    words: list[tuple[str, str]]
    sentences: list[TokenPair]
    encoded: list[str] = dataclasses.field(default_factory=list)  # folders beside this one


def write(
    folder: Path,
    tokens_folder: Path,
    languages: Sequence[str],
    tokenizer: str,
    bilingual: BilingualInputs,
    encoded: Sequence[Path],
) -> Notices:
    """`encoded` has each language's folder of the encoder stage, or none."""
    tokenizers = load_tokenizers(tokens_folder, tokenizer, languages)
    forms = [load_words(tokens_folder, language).forms for language in languages]

    def tokenized(pairs: list[TextPair], remedy: str) -> list[TokenPair]:
        found = [pair for lines in pairs for pair in segment_pairs(lines, tokenizers)]
        require_right_way_round(found, [set(side[:_COMMON_WORDS]) for side in forms], remedy)
        return found

    remedy = "--dictionary: its columns follow --pair, or a header with the two labels"
    entries = tokenized(bilingual.entries, remedy)
    sentences = tokenized(bilingual.sentences, "--parallel: give each file its own label")
    phrases = [pair for pair in entries if any(" " in detokenize(side) for side in pair)]
    words = [
        (max(first, key=len).lower(), max(second, key=len).lower())  # without any affixes
        for first, second in entries
        if " " not in detokenize(first) + detokenize(second)
    ]
    if sentences:
        from data_prep.synthetic.phrase_based.parallel_text import (
            aligned_words,  # It imports Numba, which is slow.
        )

        words += aligned_words(sentences)
    given = _Stored(list(dict.fromkeys(words)), sentences + phrases, [f.name for f in encoded])
    write_json(folder / _GIVEN, dataclasses.asdict(given))
    if not (bilingual.entries or bilingual.sentences):
        return Notices()

    in_text = list(map(set, forms))
    usable = sum(one in in_text[0] and other in in_text[1] for one, other in given.words)
    notices = Notices([f"{len(given.words):,} word pairs are given; the texts have {usable:,}"])
    if bilingual.leaked:
        notices.info.append(f"{bilingual.leaked:,} given pairs dropped as dev or test text")
    return notices


def load_given(folder: Path | None) -> BilingualData:
    if folder is None:
        return NO_BILINGUAL_DATA
    stored = msgspec.convert(read_json(folder / _GIVEN), _Stored)
    vectors = [load_word_vectors(folder.with_name(name)) for name in stored.encoded]
    return BilingualData(stored.words, stored.sentences, vectors)

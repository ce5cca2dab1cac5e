"""The dictionary, parallel sentences and encoder that a user may give."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.cleaning.leaks import Leaks
from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding
from data_prep.common.options import DataOptions
from data_prep.corpora.base import SPLITS, Corpus
from data_prep.corpora.user_files import read_parallel_files
from data_prep.corpora.word_pairs import read_word_pairs
from data_prep.pretrained.bert import PretrainedEncoder

TextPair = tuple[str, str]  # in the order of the run's languages


@dataclass(frozen=True)
class BilingualInputs:
    entries: list[TextPair] = field(default_factory=list)  # of the dictionary
    sentences: list[TextPair] = field(default_factory=list)
    leaked: int = 0  # pairs that were left out for holding a dev or test line
    encoder: PretrainedEncoder | None = None

    def __bool__(self) -> bool:
        return bool(self.entries or self.sentences or self.encoder)

    @property
    def hashes(self) -> dict[str, str]:
        """Of what was given, by its flag."""
        given = {"dictionary": self.entries, "parallel": self.sentences}
        hashes = {
            name: hashlib.sha256(json.dumps(pairs).encode()).hexdigest()
            for name, pairs in given.items()
            if pairs
        }
        return hashes | ({"encoder": self.encoder.digest} if self.encoder else {})

    @property
    def caveats(self) -> list[str]:
        amounts = {
            f"a dictionary of {len(self.entries):,} entries": self.entries,
            f"{len(self.sentences):,} parallel sentences": self.sentences,
        }
        given = [amount for amount, pairs in amounts.items() if pairs]
        if self.encoder:
            given.append(f"word vectors from the outside weights of {self.encoder.name}")
        return [f"this is not unsupervised: training had {' and '.join(given)}"] if given else []


NO_BILINGUAL_INPUTS = BilingualInputs()


def read_bilingual(pair: Sequence[str], options: DataOptions, corpus: Corpus) -> BilingualInputs:
    """`pair` has the languages as the user ordered them, which a dictionary's columns follow."""
    encoder = PretrainedEncoder(options.encoder) if options.encoder else None
    if not (options.dictionary or options.parallel):
        return BilingualInputs(encoder=encoder)
    languages, encoding = sorted(pair), Encoding(options.encoding, options.encoding_errors)
    entries = _entries(Path(options.dictionary), pair, encoding) if options.dictionary else []
    lines = read_parallel_files("parallel", options.parallel, languages, encoding)
    sentences = list(filter(all, zip(*lines.values(), strict=True)))

    leaks = Leaks(
        line for split in SPLITS for side in corpus.parallel(split).values() for line in side
    )

    def without_leaks(pairs: list[TextPair]) -> list[TextPair]:
        return [pair for pair in pairs if not any(map(leaks.are_in, pair))]

    kept_entries, kept_sentences = without_leaks(entries), without_leaks(sentences)
    if options.parallel and not kept_sentences:
        raise UserError("--parallel has no pair but those of the dev and test sets: give others")
    leaked = len(entries) + len(sentences) - len(kept_entries) - len(kept_sentences)
    return BilingualInputs(kept_entries, kept_sentences, leaked, encoder)


def _entries(path: Path, pair: Sequence[str], encoding: Encoding) -> list[TextPair]:
    rows, columns = read_word_pairs(path.expanduser(), pair, encoding)
    is_in_order = list(columns or pair) == sorted(pair)
    entries = [(row.source, row.target) for row in rows if row.target]
    if not entries:
        raise UserError(f"{path} has no translations: write one beside each word")
    return list(dict.fromkeys(entries if is_in_order else [entry[::-1] for entry in entries]))

"""Reads the optional bilingual data: a dictionary, parallel sentences and a pretrained encoder."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from data_prep.cleaning.leaks import Leaks
from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.corpora.base import SPLITS, Corpus
from data_prep.corpora.user_files import UserFiles, read_parallel_text
from data_prep.corpora.word_pairs import read_translations
from data_prep.pretrained.bert import PretrainedEncoder

TextPair = tuple[str, str]  # One text in each language, in the order of the sorted labels.


class Relative(NamedTuple):
    """The language of --via, the side of each pair that is in it, and any further text of it."""

    label: str
    side: int
    text: Corpus | None


@dataclass(frozen=True)
class BilingualInputs:
    """The bilingual data of a run. It is false if there is none.

    Attributes:
        entries: The entries of --dictionary.
        sentences: The sentence pairs of --parallel.
        leaked: How many entries and pairs were left out because they contain a dev or test line.
        encoder: The multilingual model of --encoder.
        relative: The language that stands for one of the run's in `sentences`, with --via.
    """

    entries: list[TextPair] = field(default_factory=list)
    sentences: list[TextPair] = field(default_factory=list)
    leaked: int = 0
    encoder: PretrainedEncoder | None = None
    relative: Relative | None = None

    def __bool__(self) -> bool:
        return bool(self.entries or self.sentences or self.encoder)

    @functools.cached_property
    def hashes(self) -> dict[str, str]:
        """Returns a hash of the content of each input that is present, by the name of its flag."""
        pairs_by_flag: dict[str, object] = {"dictionary": self.entries, "parallel": self.sentences}
        if relative := self.relative:
            pairs_by_flag["via"] = [*relative[:2], relative.text and relative.text.identity()]
        hashes = {
            name: hashlib.sha256(json.dumps(pairs).encode()).hexdigest()
            for name, pairs in pairs_by_flag.items()
            if pairs
        }
        return hashes | ({"encoder": self.encoder.digest} if self.encoder else {})

    @property
    def caveats(self) -> list[str]:
        """Returns the note that scores with this data are not unsupervised, if there is any."""
        inputs = []
        if self.entries:
            inputs.append(f"a dictionary of {len(self.entries):,} entries")
        if self.relative:
            inputs.append(
                f"{len(self.sentences):,} parallel sentences with the related language "
                f"{self.relative.label}"
            )
        elif self.sentences:
            inputs.append(f"{len(self.sentences):,} parallel sentences")
        if self.encoder:
            inputs.append(f"word vectors from the outside weights of {self.encoder.name}")
        return [f"this is not unsupervised: training had {' and '.join(inputs)}"] if inputs else []


NO_BILINGUAL_INPUTS = BilingualInputs()


def read_bilingual(pair: Sequence[str], options: DataOptions, corpus: Corpus) -> BilingualInputs:
    """Reads the bilingual data that `options` name.

    Args:
        pair: The two labels in the user's order, which a dictionary without a header follows.
        options: The data section of the config.
        corpus: The run's corpus. Pairs that contain one of its dev or test lines are left out.
    """
    encoder = PretrainedEncoder(options.encoder) if options.encoder else None
    if not (options.dictionary or options.parallel):
        return BilingualInputs(encoder=encoder)
    entries = _read_dictionary(Path(options.dictionary), pair) if options.dictionary else []
    labels, sentences = read_parallel_text(sorted(pair), options)

    leaks = Leaks(
        line for split in SPLITS for side in corpus.parallel(split).values() for line in side
    )

    def without_leaks(pairs: list[TextPair]) -> list[TextPair]:
        return [pair for pair in pairs if not any(map(leaks.are_in, pair))]

    kept_entries, kept_sentences = without_leaks(entries), without_leaks(sentences)
    if options.parallel and not kept_sentences:
        raise UserError(
            "every pair of --parallel is in the dev and test sets: give other sentences"
        )
    leaked = len(entries) + len(sentences) - len(kept_entries) - len(kept_sentences)
    relative = _relative(options.via, labels, options) if options.via else None
    return BilingualInputs(kept_entries, kept_sentences, leaked, encoder, relative)


def _relative(label: str, labels: Sequence[str], options: DataOptions) -> Relative:
    mono = tuple(file for file in options.mono if file.language == label)
    formats = tuple(
        value for value in options.mono_format if "=" not in value or value.startswith(f"{label}=")
    )
    own = dataclasses.replace(options, mono=mono, mono_format=formats, dev=(), test=(), via=None)
    return Relative(label, labels.index(label), UserFiles([label], own) if mono else None)


def _read_dictionary(path: Path, pair: Sequence[str]) -> list[TextPair]:
    """Returns the distinct entries of a dictionary, each in the order of the sorted labels."""
    entries = read_translations(path.expanduser(), pair)
    if list(pair) != sorted(pair):
        entries = [(second, first) for first, second in entries]
    return list(dict.fromkeys(entries))

"""The sentences that training reads, cut from a file of tokenized lines."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from data_prep.errors import UserError
from data_prep.stages.cache import Notices
from data_prep.store import write_sentences
from data_prep.text.codec import Codec
from data_prep.text.lines import stored_lines
from data_prep.text.tokenizers import Tokenizer

_SAMPLE = 20_000  # lines
_KEPT = 0.9  # share of sentences
_HIGHEST = 200  # tokens


@dataclass(frozen=True)
class Tokenized:
    path: Path
    tokenizer: Tokenizer
    share: Fraction = Fraction(1)  # of the lines, spread evenly over the file

    def sentences(self, max_tokens: int, lines: int | None = None) -> Iterator[list[str]]:
        kept, among = self.share.as_integer_ratio()
        taken = (line for i, line in enumerate(stored_lines(self.path)) if i * kept % among < kept)
        for line in itertools.islice(taken, lines):
            yield from self.tokenizer.segments(line.split(), max_tokens)

    def kept_sentences(self, max_tokens: int) -> Iterator[list[str]]:
        return (each for each in self.sentences(max_tokens) if len(each) <= max_tokens)


def fitting_max_tokens(texts: Sequence[Tokenized], asked: int) -> int:
    """Rises where clauses are long, as in scripts that give a token for each character."""
    needed = [asked]
    for text in texts:
        lengths = list(map(len, text.sentences(asked, _SAMPLE)))
        needed.append(min(int(np.quantile(lengths, _KEPT, method="lower")), _HIGHEST))
    return max(needed)


def write_real(
    folder: Path, text: Tokenized, language: str, codec: Codec, max_tokens: int, notices: Notices
) -> None:
    kept = dropped = 0

    def ids() -> Iterator[list[int]]:
        nonlocal kept, dropped
        for sentence in text.sentences(max_tokens):
            if len(sentence) <= max_tokens:
                yield codec.encode(sentence, first_slot=kept)[0]
                kept += 1
            else:
                dropped += 1

    write_sentences(folder / f"real.{language}", ids())
    if not kept:
        raise UserError(f"every {language} sentence is too long: raise text.max_tokens")
    notices.choices.append(
        f"{language}: {kept:,} sentences; {dropped:,} over {max_tokens} tokens dropped"
    )

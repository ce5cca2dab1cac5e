"""The ids stage: the real sentences that training reads, and a text pipeline with no lexicon."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.common.lines import stored_lines
from data_prep.common.messages import Notices, progress
from data_prep.common.options import TextOptions
from data_prep.stages.cache import Stage
from data_prep.stages.tokens import cased_file, load_words
from data_prep.tokenization.tokenizers import TOKENIZERS, Tokenizer
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.pipeline import TextPipeline, load_codecs

STAGE = Stage("ids", "encoding the sentences")
_SAMPLE_LINES = 20_000
_MIN_KEPT = 0.9  # share of sentences
_HIGHEST_MAX_TOKENS = 200


@dataclass(frozen=True)
class TokenizedText:
    path: Path  # a line of tokens for each line of the corpus
    tokenizer: Tokenizer
    share: Fraction = Fraction(1)  # of the lines that are used, spread evenly over the file

    @classmethod
    def open(
        cls, tokens_folder: Path, language: str, tokenizer: str, max_lines: int
    ) -> "TokenizedText":
        lines = len(load_words(tokens_folder, language).lines)
        share = Fraction(max_lines or lines, lines)
        loaded = TOKENIZERS[tokenizer].load(tokens_folder, language)
        return cls(cased_file(tokens_folder, language), loaded, share)

    @classmethod
    def sample(
        cls, tokens_folder: Path, language: str, tokenizer: str, max_tokens: int
    ) -> "TokenizedText":
        """With as many lines as hold about that many tokens."""
        lines = load_words(tokens_folder, language).lines
        max_lines = min(len(lines), len(lines) * max_tokens // len(lines.ids))
        return cls.open(tokens_folder, language, tokenizer, max_lines)

    def lines(self) -> Iterator[str]:
        """Those that are used."""
        used, among = self.share.as_integer_ratio()  # `used` of every `among`, evenly spaced
        all_lines = progress(stored_lines(self.path), self.tokenizer.language)
        return (line for number, line in enumerate(all_lines) if number * used % among < used)

    def sentences(self, max_tokens: int, lines: int | None = None) -> Iterator[list[str]]:
        """Of the first `lines` that are used, or of all. Some may be over `max_tokens`."""
        for line in itertools.islice(self.lines(), lines):
            yield from self.tokenizer.segments(line.split(), max_tokens)

    def kept_sentences(self, max_tokens: int) -> Iterator[list[str]]:
        return (tokens for tokens in self.sentences(max_tokens) if len(tokens) <= max_tokens)


def write(
    folder: Path,
    tokens_folder: Path,
    vocabulary_folder: Path,
    languages: Sequence[str],
    options: TextOptions,
) -> Notices:
    notices = Notices()
    texts = [
        TokenizedText.open(tokens_folder, language, options.tokenizer, options.max_lines)
        for language in languages
    ]
    max_tokens = _fitting_max_tokens(texts, options.max_tokens)
    codecs = load_codecs(vocabulary_folder, languages)
    for language, text, codec in zip(languages, texts, codecs, strict=True):
        write_real(folder, text, language, codec, max_tokens, notices)
    expansion = expansion_between(*(load_real(folder, language) for language in languages))
    lexicons = [Lexicon(), Lexicon()]
    tokenizers = [text.tokenizer for text in texts]
    TextPipeline(languages, codecs, lexicons, max_tokens, expansion, tokenizers).save(folder)
    return notices


def write_real(
    folder: Path,
    text: TokenizedText,
    language: str,
    codec: Codec,
    max_tokens: int,
    notices: Notices,
) -> None:
    kept = dropped = 0

    def ids() -> Iterator[list[int]]:
        nonlocal kept, dropped
        for sentence in text.sentences(max_tokens):
            if len(sentence) <= max_tokens:
                # Sentences begin at different placeholders, so that the model learns them all.
                yield codec.encode(sentence, first_placeholder=kept).ids
                kept += 1
            else:
                dropped += 1

    write_sentences(real_file(folder, language), ids())
    if not kept:
        raise UserError(f"every {language} sentence is too long: raise text.max_tokens")
    notices.info.append(
        f"{language}: {kept:,} sentences; {dropped:,} over {max_tokens} tokens dropped"
    )


def real_file(folder: Path, language: str) -> Path:
    return folder / f"real.{language}"


def load_real(folder: Path, language: str) -> Sentences:
    return Sentences(real_file(folder, language))


def _fitting_max_tokens(texts: Sequence[TokenizedText], asked: int) -> int:
    """Rises where clauses are long, as in scripts that give a token for each character."""
    needed = [asked]
    for text in texts:
        lengths = list(map(len, text.sentences(asked, _SAMPLE_LINES)))
        needed.append(
            min(int(np.quantile(lengths, _MIN_KEPT, method="lower")), _HIGHEST_MAX_TOKENS)
        )
    return max(needed)


def expansion_between(first: Sentences, second: Sentences) -> list[int]:
    """By target language. More than 1 for a script with a token for each character, as Thai."""
    ratio = float(first.lengths().mean() / second.lengths().mean())
    return [max(1, round(ratio)), max(1, round(1 / ratio))]

"""A tokenization that can be undone.

The rules are regular expressions that mean the same to `regex` and to RE2, so that
the SavedModel export runs these very rules inside a TensorFlow graph.
"""

import functools
from collections.abc import Callable, Iterable, Sequence

import regex

from data_prep.common.normalization import JOINERS, Rules, compile_rules

# Unicode reserves these three for internal use, and `normalise` removes them from users' text.
GLUE = "\ufdd0"  # On the side of a token that touched its neighbour: `"Hi!` is `"+ Hi +!`.
_CUT = "\ufdd1"
PROTECTED = "\ufdd2"  # Takes the place of a span that translation must not change.

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[^\P{{L}}{UNSPACED}]"
ALPHANUMERIC = rf"(?:{LETTER}|[\p{{M}}\p{{N}}])"
_CLITICS = [rf"{LETTER}{{1,2}}['’]", r"['’][a-z]{1,2}\b"]  # l' qu', and 's 'll
CACHED_CHUNKS = 200_000  # A chunk is the text between two spaces, and most recur.


def _tokenize_rules(special_tokens: Sequence[str]) -> Rules:
    """`special_tokens` are patterns that come before those of plain words and symbols."""
    patterns = [
        r"(?:https?://|www\.)[^ ]*[\p{L}\p{N}/]",
        *special_tokens,
        rf"(?:[0-9](?:[.,:][0-9]+)+|{ALPHANUMERIC}[{JOINERS}]*)+",
        rf"\p{{So}}[\p{{So}}\p{{Sk}}\p{{M}}{JOINERS}]*",  # emoji
        rf"[^ ][\p{{M}}{JOINERS}]*",
    ]
    return [
        (f"({'|'.join(patterns)})", rf"\1{_CUT}"),
        (f"{_CUT}( |$)", r"\1"),
        (f"{_CUT}({ALPHANUMERIC})", rf"{GLUE} \1"),
        (_CUT, f" {GLUE}"),
    ]


TOKENIZE_RULES = _tokenize_rules(_CLITICS)


def chunk_tokenizer(special_tokens: Sequence[str]) -> Callable[[str], list[str]]:
    rules = compile_rules(_tokenize_rules(special_tokens))

    is_one_word = regex.compile(f"{LETTER}+").fullmatch

    def tokenize_chunk(chunk: str) -> list[str]:
        if is_one_word(chunk):
            return [chunk]
        for pattern, replacement in rules:
            chunk = pattern.sub(replacement, chunk)
        return chunk.split()

    return tokenize_chunk


_tokenize_chunk = functools.lru_cache(CACHED_CHUNKS)(chunk_tokenizer(_CLITICS))
_GLUED = regex.compile(f" ?{GLUE}+ ?")


def tokenize(normalised: str) -> list[str]:
    """Words, numbers, URLs and symbols. Scripts without spaces give one token a character."""
    return [token for chunk in normalised.split() for token in _tokenize_chunk(chunk)]


def detokenize(tokens: Iterable[str]) -> str:
    return " ".join(_GLUED.sub("", " ".join(tokens)).split())

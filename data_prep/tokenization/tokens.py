"""The rules of the default tokenizer, whose tokens can be joined into exactly the original line.

The rules are regular expressions that mean the same to `regex` and to RE2, so that
the SavedModel export runs these very rules inside a TensorFlow graph.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence

import regex

from data_prep.common.normalization import JOINERS, Rules, compile_rules

# Unicode reserves these three for internal use, and `normalise` removes them from users' text.
# GLUE marks the side on which a token touched its neighbour. With + for it, `"Hi!` is `"+ Hi +!`.
GLUE = "\ufdd0"
_CUT = "\ufdd1"  # Marks the end of a token while the rules are applied.
PROTECTED = "\ufdd2"  # Takes the place of a span that translation must not change.

# The scripts that are written without spaces. LETTER and ALPHANUMERIC leave them out.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[^\P{{L}}{UNSPACED}]"
ALPHANUMERIC = rf"(?:{LETTER}|[\p{{M}}\p{{N}}])"
_CLITICS = [rf"{LETTER}{{1,2}}['’]", r"['’][a-z]{1,2}\b"]  # l' qu', and 's 'll
CACHED_CHUNKS = 200_000  # A chunk is the text between two spaces. Caching trades memory for speed.
# Decorates a question about a token, so that it is answered once for each distinct token.
once_per_token = functools.lru_cache(CACHED_CHUNKS)


def _tokenize_rules(special_tokens: Sequence[str]) -> Rules:
    """Returns the replacements that put a space between tokens, and GLUE where there was none.

    `special_tokens` are patterns that are tried before those of ordinary words and symbols.
    """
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
    """Returns a function that tokenizes a chunk, keeping each match of `special_tokens` intact."""
    rules = compile_rules(_tokenize_rules(special_tokens))
    simple = regex.compile(f"(?!{'|'.join(special_tokens)})({LETTER}++)([,.;:!?])?").fullmatch

    def tokenize_chunk(chunk: str) -> list[str]:
        if found := simple(chunk):  # This shortcut for a word and its mark is only for speed.
            return [found[1], GLUE + found[2]] if found[2] else [chunk]
        for pattern, replacement in rules:
            chunk = pattern.sub(replacement, chunk)
        return chunk.split()

    return tokenize_chunk


_tokenize_chunk = functools.lru_cache(CACHED_CHUNKS)(chunk_tokenizer(_CLITICS))
_GLUED = regex.compile(f" ?{GLUE}+ ?")


def tokenize(normalised: str) -> list[str]:
    """Returns the words, numbers, URLs and symbols of a normalised line.

    In a script without spaces, each character is a token.
    """
    return list(itertools.chain.from_iterable(map(_tokenize_chunk, normalised.split())))


def detokenize(tokens: Iterable[str]) -> str:
    """Joins tokens with spaces, except where GLUE says that there was none."""
    return " ".join(_GLUED.sub("", " ".join(tokens)).split())

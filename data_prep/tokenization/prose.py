"""The rules of the prose tokenizer, for books and other edited text with varied typography.

All kinds of apostrophe become "'". Separators, which are quotation marks, dashes and brackets,
never reach the model. They stand between its segments, and so come out unchanged.
"""

import enum
import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from data_prep.tokenization import tokens
from data_prep.tokenization.clitics import Clitics
from data_prep.tokenization.segments import segments
from data_prep.tokenization.suffixes import Suffixes
from data_prep.tokenization.tokens import ALPHANUMERIC, GLUE, LETTER

_APOSTROPHE = regex.compile(r"(?<=\p{L})[’‘ʼ`´](?=\p{L})")
_INNER_MARK = regex.compile(r"\w['’‘ʼ`´-]\w")
_WORD = regex.compile(f"{LETTER}+")
_COMPOUND = rf"{LETTER}{ALPHANUMERIC}*(?:['-]{LETTER}{ALPHANUMERIC}*)+"
# A capitalised word with no vowel, such as "Mr.", is an abbreviation and keeps its full stop.
_TITLE = r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}\.$"
_tokenize_chunk = tokens.chunk_tokenizer([_COMPOUND, _TITLE])
_SEPARATOR = regex.compile(r"[\p{Quotation_Mark}\p{Pd}\p{Ps}\p{Pe}_*]")
_MARK = regex.compile(r"[\p{Terminal_Punctuation}…]")


class _Kind(enum.Enum):
    WORD = enum.auto()  # a word, a number or a symbol
    MARK = enum.auto()  # punctuation such as a full stop or a comma
    SEPARATOR = enum.auto()  # a quotation mark, a dash or a bracket


@functools.lru_cache(tokens.CACHED_CHUNKS)
def _kind(token: str) -> _Kind:
    bare = token.strip(GLUE)
    if _SEPARATOR.fullmatch(bare):
        return _Kind.SEPARATOR
    return _Kind.MARK if _MARK.fullmatch(bare) else _Kind.WORD


def tokenize_chunk(chunk: str, clitics: Clitics, suffixes: Suffixes) -> list[str]:
    """Returns the tokens of a chunk, which is the text between two spaces."""
    found = []
    for token in _tokenize_chunk(_APOSTROPHE.sub("'", chunk)):
        is_compound = ("'" in token or "-" in token) and token[0].isalpha() and "/" not in token
        found += clitics.split(token) if is_compound else suffixes.split(token)
    return found


def learn_affixes(lines: Iterable[str]) -> tuple[Clitics, Suffixes]:
    """Returns the clitics and the suffixes that a language's normalised lines show."""
    chunks = Counter(chunk for line in lines for chunk in line.split())
    words, compounds = Counter[str](), Counter[str]()
    is_compound = regex.compile(_COMPOUND).fullmatch
    for chunk, count in chunks.items():
        if _INNER_MARK.search(chunk):
            for word in filter(is_compound, tokenize_chunk(chunk, Clitics(), Suffixes())):
                compounds[word.lower()] += count
        elif word := _WORD.search(chunk):
            words[word[0]] += count
    return Clitics.learn(compounds, chunks.total()), Suffixes.learn(words)


def prose_segments(line: list[str], max_tokens: int) -> Iterator[list[str]]:
    """Yields each sentence of a line's tokens, however short, and the separators between them.

    Only a mark that directly follows a word belongs to a sentence. Any other goes with the
    separators.
    """
    is_text, previous = [], _Kind.SEPARATOR
    for kind in map(_kind, line):
        is_text.append(kind is _Kind.WORD or (kind is _Kind.MARK and previous is _Kind.WORD))
        previous = kind
    start = 0
    for run_is_text, run in itertools.groupby(is_text):
        stop = start + len(list(run))
        if run_is_text:
            yield from segments(line[start:stop], max_tokens, too_short=1)
        else:
            yield line[start:stop]
        start = stop

"""The rules of the prose tokenizer, for books and other edited text with varied typography.

All kinds of apostrophe become "'". Separators, which are quotation marks, dashes and brackets,
never reach the model. They stand between its segments, and so come out unchanged.
"""

import itertools
import re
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
_TEXT_OR_SEPARATORS = re.compile("(?P<text>(?:w++m?)++)|[ms]++")  # It matches tokens' `_kind`.


@tokens.once_per_token
def _kind(token: str) -> str:
    """Returns "s" for a separator, "m" for a mark such as a comma, and "w" for any other token."""
    bare = token.strip(GLUE)
    if _SEPARATOR.fullmatch(bare):
        return "s"
    return "m" if _MARK.fullmatch(bare) else "w"


def tokenize_chunk(chunk: str, clitics: Clitics, suffixes: Suffixes) -> list[str]:
    """Returns the tokens of a chunk, which is the text between two spaces."""
    found = []
    for token in _tokenize_chunk(_APOSTROPHE.sub("'", chunk)):
        is_compound = ("'" in token or "-" in token) and token[0].isalpha() and "/" not in token
        found += clitics.split(token) if is_compound else suffixes.split(token)
    return found


def learn_affixes(lines: Iterable[str]) -> tuple[Clitics, Suffixes]:
    """Returns the clitics and the suffixes that a language's normalised lines show."""
    chunks = Counter(itertools.chain.from_iterable(map(str.split, lines)))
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
    for run in _TEXT_OR_SEPARATORS.finditer("".join(map(_kind, line))):
        part = line[run.start() : run.end()]
        if run["text"]:
            yield from segments(part, max_tokens, too_short=1)
        else:
            yield part

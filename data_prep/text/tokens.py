"""Normalising, and a tokenization that can be undone.

The rules are regular expressions that mean the same to `regex` and to RE2, so that
the SavedModel export runs these very rules inside a TensorFlow graph.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import regex

# Unicode reserves these three for internal use, and `normalise` removes them from users' text.
GLUE = "\ufdd0"  # On the side of a token that touched its neighbour: `"Hi!` is `"+ Hi +!`.
_CUT = "\ufdd1"
PROTECTED = "\ufdd2"  # Takes the place of a span that translation must not change.

_JOINERS = "\u200c\u200d"
_INVISIBLE = (
    "\xad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164\ufdd0-\ufdef\ufeff"
    "\uffa0\ufff9-\ufffc"
)
_SELECTORS = "\u180e\ufe00-\ufe0f\U000e0000-\U000e01ef"  # They shape emoji, Han and Mongolian.
_PLAIN = " \\p{Latin}\\p{Cyrillic}\\p{Greek}\u0300-\u036f"  # Nothing shapes or joins these.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[^\P{{L}}{UNSPACED}]"
ALPHANUMERIC = rf"(?:{LETTER}|[\p{{M}}\p{{N}}])"
_CLITICS = [rf"{LETTER}{{1,2}}['’]", r"['’][a-z]{1,2}\b"]  # l' qu', and 's 'll
CACHED_CHUNKS = 200_000  # A chunk is the text between two spaces, and most recur.

Rules = list[tuple[str, str]]

_IDLE_JOINERS: Rules = [
    (f"(^|[{_PLAIN}])[{_JOINERS}{_SELECTORS}]+", r"\1"),
    (rf"([\p{{P}}0-9])[{_JOINERS}]+", r"\1"),
]
# Applied before NFC, since an invisible character can keep an accent from its letter.
NORMALISE_RULES: Rules = [
    (f"[{_INVISIBLE}]", ""),
    (r"[\p{Z}\p{Cc}]", " "),
    *_IDLE_JOINERS,
    ("  +", " "),
    ("^ | $", ""),
]


def _tokenize_rules(special_tokens: Sequence[str]) -> Rules:
    """`special_tokens` are patterns that come before those of plain words and symbols."""
    patterns = [
        r"(?:https?://|www\.)[^ ]*[\p{L}\p{N}/]",
        *special_tokens,
        rf"(?:[0-9](?:[.,:][0-9]+)+|{ALPHANUMERIC}[{_JOINERS}]*)+",
        rf"\p{{So}}[\p{{So}}\p{{Sk}}\p{{M}}{_JOINERS}]*",  # emoji
        rf"[^ ][\p{{M}}{_JOINERS}]*",
    ]
    return [
        (f"({'|'.join(patterns)})", rf"\1{_CUT}"),
        (f"{_CUT}( |$)", r"\1"),
        (f"{_CUT}({ALPHANUMERIC})", rf"{GLUE} \1"),
        (_CUT, f" {GLUE}"),
    ]


TOKENIZE_RULES = _tokenize_rules(_CLITICS)


def _compiled(rules: Rules) -> list[tuple[regex.Pattern[str], str]]:
    # RE2's word boundary knows only ASCII.
    return [(regex.compile(old.replace(r"\b", "(?![0-9A-Za-z_])")), new) for old, new in rules]


def chunk_tokenizer(special_tokens: Sequence[str]) -> Callable[[str], list[str]]:
    rules = _compiled(_tokenize_rules(special_tokens))

    is_one_word = regex.compile(f"{LETTER}+").fullmatch

    def tokenize_chunk(chunk: str) -> list[str]:
        if is_one_word(chunk):
            return [chunk]
        for pattern, replacement in rules:
            chunk = pattern.sub(replacement, chunk)
        return chunk.split()

    return tokenize_chunk


_tokenize_chunk = functools.lru_cache(CACHED_CHUNKS)(chunk_tokenizer(_CLITICS))
_NORMALISE = _compiled(NORMALISE_RULES)
_VISIBLE = _compiled(
    [
        (f"[{_INVISIBLE}]", ""),
        (r"[\p{Zl}\p{Zp}]|(?![\t\n\r])\p{Cc}", " "),
        (rf"(\s)[{_JOINERS}{_SELECTORS}]+", r"\1"),
        *_IDLE_JOINERS,
    ]
)
_LONG_LINE = 500  # characters
_MANY_MARKS = regex.compile(r"\p{M}{30,}")
_HAS_INVISIBLE = re.compile(f"[{_INVISIBLE}{_JOINERS}{_SELECTORS}]").search
_GLUED = regex.compile(f" ?{GLUE}+ ?")


def normalise(line: str) -> str:
    """The text that a reader sees: NFC, single spaces, and no control or invisible characters."""
    line = line.strip(" \r\n")
    if not line.isprintable() or "  " in line or _HAS_INVISIBLE(line):  # The rules are slow.
        for pattern, replacement in _NORMALISE:
            line = pattern.sub(replacement, line)
    return _composed(line)


def visible(text: str) -> str:
    """As `normalise`, but spaces, tabs and line ends stay as they are."""
    if not text.isprintable() or _HAS_INVISIBLE(text):
        for pattern, replacement in _VISIBLE:
            text = pattern.sub(replacement, text)
    return _composed(text)


def _composed(text: str) -> str:
    """NFC. Python orders combining marks by insertion, so long runs of them are sorted first."""
    if len(text) > _LONG_LINE:
        text = _MANY_MARKS.sub(lambda marks: _in_canonical_order(marks[0]), text)
    return unicodedata.normalize("NFC", text)


def _in_canonical_order(marks: str) -> str:
    decomposed = "".join(unicodedata.normalize("NFD", mark) for mark in marks)
    runs = itertools.groupby(decomposed, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def tokenize(normalised: str) -> list[str]:
    """Words, numbers, URLs and symbols. Scripts without spaces give one token a character."""
    return [token for chunk in normalised.split() for token in _tokenize_chunk(chunk)]


def detokenize(tokens: Iterable[str]) -> str:
    return " ".join(_GLUED.sub("", " ".join(tokens)).split())

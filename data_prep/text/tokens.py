"""Normalising, and a tokenization that can be undone.

The rules are regular expressions that mean the same to `regex` and to RE2, so that
the SavedModel export runs these very rules inside a TensorFlow graph.
"""

import unicodedata
from collections.abc import Iterable

import regex

# Unicode reserves these two for internal use, and `normalise` removes them from users' text.
GLUE = "\ufdd0"  # On the side of a token that touched its neighbour: `"Hi!` is `"+ Hi +!`.
_CUT = "\ufdd1"

_JOINERS = "\u200c\u200d"
_INVISIBLE = (
    "\xad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164\ufdd0-\ufdef\ufeff"
    "\uffa0\ufff9-\ufffc"
)
_SELECTORS = "\u180e\ufe00-\ufe0f\U000e0000-\U000e01ef"  # They shape emoji, Han and Mongolian.
_PLAIN = " \\p{Latin}\\p{Cyrillic}\\p{Greek}\u0300-\u036f"  # Nothing shapes or joins these.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\P{{L}}{UNSPACED}]"
_ALPHANUMERIC = rf"(?:{_LETTER}|[\p{{M}}\p{{N}}])"
_TOKEN = "|".join(
    [
        r"(?:https?://|www\.)[^ ]*[\p{L}\p{N}/]",
        rf"{_LETTER}{{1,2}}['’]",  # l' qu'
        r"['’][a-z]{1,2}\b",  # 's 'll
        rf"(?:[0-9](?:[.,:][0-9]+)+|{_ALPHANUMERIC}[{_JOINERS}]*)+",
        rf"\p{{So}}[\p{{So}}\p{{Sk}}\p{{M}}{_JOINERS}]*",  # emoji
        rf"[^ ][\p{{M}}{_JOINERS}]*",
    ]
)

Rules = list[tuple[str, str]]

# Applied before NFC, since an invisible character can keep an accent from its letter.
NORMALISE_RULES: Rules = [
    (f"[{_INVISIBLE}]", ""),
    (r"[\p{Z}\p{Cc}]", " "),
    (f"(^|[{_PLAIN}])[{_JOINERS}{_SELECTORS}]+", r"\1"),
    (rf"([\p{{P}}0-9])[{_JOINERS}]+", r"\1"),
    ("  +", " "),
    ("^ | $", ""),
]
TOKENIZE_RULES: Rules = [
    (f"({_TOKEN})", rf"\1{_CUT}"),
    (f"{_CUT}( |$)", r"\1"),
    (f"{_CUT}({_ALPHANUMERIC})", rf"{GLUE} \1"),
    (_CUT, f" {GLUE}"),
]


def _compiled(rules: Rules) -> list[tuple[regex.Pattern[str], str]]:
    # RE2's word boundary knows only ASCII.
    return [(regex.compile(old.replace(r"\b", "(?![0-9A-Za-z_])")), new) for old, new in rules]


_NORMALISE = _compiled(NORMALISE_RULES)
_TOKENIZE = _compiled(TOKENIZE_RULES)
_GLUED = regex.compile(f" ?{GLUE}+ ?")


def normalise(line: str) -> str:
    """The text that a reader sees: NFC, single spaces, and no control or invisible characters."""
    for pattern, replacement in _NORMALISE:
        line = pattern.sub(replacement, line)
    return unicodedata.normalize("NFC", line)


def tokenize(normalised: str) -> list[str]:
    """Words, numbers, URLs and symbols. Scripts without spaces give one token a character."""
    for pattern, replacement in _TOKENIZE:
        normalised = pattern.sub(replacement, normalised)
    return normalised.split()


def detokenize(tokens: Iterable[str]) -> str:
    return " ".join(_GLUED.sub("", " ".join(tokens)).split())

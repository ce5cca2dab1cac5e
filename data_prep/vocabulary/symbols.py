"""The ids that both languages share. Each language's subwords follow them."""

from typing import Any

import regex

PAD = 0
EOS = 1
BLANK = 2  # a token hidden by noise or masking
FIRST_BOS = 3  # + 0 or 1: opens a sentence in that language
FIRST_PLACEHOLDER = 5  # a placeholder stands for a token that is copied through
PLACEHOLDERS = 8
FIRST_SUBWORD = FIRST_PLACEHOLDER + PLACEHOLDERS


def is_placeholder(token_id: int) -> bool:
    return FIRST_PLACEHOLDER <= token_id < FIRST_SUBWORD


NUMBER, URL, UNKNOWN = range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)
_URL = regex.compile(r"\p{L}[.:].")
_NUMBER = regex.compile(r"\p{N}")


def category(token: str) -> int:
    if _URL.search(token):
        return URL
    if _NUMBER.search(token):
        return NUMBER
    return UNKNOWN


def max_output_length(source_length: Any, expansion: Any) -> Any:
    """Both lengths count EOS. `expansion` is about how many ids a source id becomes.

    The arguments may be integers or tensors.
    """
    return 3 * source_length * expansion // 2 + 5

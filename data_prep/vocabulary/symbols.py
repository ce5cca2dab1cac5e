"""The special ids, which both languages share. The ids of subwords follow them."""

from typing import Any

import regex

from data_prep.tokenization.tokens import once_per_token

PAD = 0
EOS = 1
BLANK = 2  # a token hidden by noise or masking
FIRST_BOS = 3  # This id plus a language's index begins a sentence in that language.
FIRST_PLACEHOLDER = 5  # A placeholder stands for a token that is copied through.
PLACEHOLDERS = 8
FIRST_SUBWORD = FIRST_PLACEHOLDER + PLACEHOLDERS

# The categories of tokens. With `text.categories`, they are also the only placeholder ids.
NUMBER, URL, UNKNOWN = range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)
_URL = regex.compile(r"\p{L}[.:].")
_NUMBER = regex.compile(r"\p{N}")


def is_placeholder(token_id: int) -> bool:
    """Returns whether the id stands for a token that is copied through."""
    return FIRST_PLACEHOLDER <= token_id < FIRST_SUBWORD


@once_per_token
def category(token: str) -> int:
    """Returns URL for an address, NUMBER for a token with a digit, and UNKNOWN for any other."""
    if _URL.search(token):
        return URL
    if _NUMBER.search(token):
        return NUMBER
    return UNKNOWN


def max_output_length(source_length: Any, expansion: Any) -> Any:
    """Returns the most ids that a translation may have. Both lengths include EOS.

    `expansion` is about how many target ids one source id becomes. The arguments may be integers,
    arrays or tensors, and the result is of the same kind.
    """
    return 3 * source_length * expansion // 2 + 5

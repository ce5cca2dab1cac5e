"""Hypothesis strategies for text that mixes ordinary words with troublesome characters."""

from hypothesis import strategies as st

AWKWARD = [
    *["@@", "▁", "▅", "<unk>", "</s>", "<s>", "***", "...", "\ufdd0", "\ufdd1", "\ufffd"],
    *["\r", "\t", "\0", "\x0b", "\x0c", "\x1c", "\x85", "\u2028", "\u2029"],
    *["\xa0", "\xad", "\u200b", "\u200c", "\u200d", "\ufeff", "\u0308", "\ufe0f"],
    *["für", "Straße", "İstanbul", "ΟΔΟΣ", "l'eau", "don't", "Привет", "中文", "می\u200cروم"],
    *["3,5", "12:30", "2018", "https://example.org/a?b=1", "👩\u200d🔬", "🙂"],
    *[" ", " ", " ", ".", ",", "!", '"', "(", ")", "-", "'"],
]


def lines(words=()):
    """Returns a strategy for single lines made of `words`, AWKWARD strings and any characters."""
    # These characters are old enough that Python and TensorFlow agree on their Unicode classes.
    characters = st.characters(max_codepoint=0x52F, exclude_characters="\n")
    parts = st.sampled_from([*AWKWARD, *(f" {word} " for word in words)]) | characters
    return st.lists(parts, max_size=20).map("".join)

"""The ids that both languages share. Each language's subwords follow them."""

PAD = 0
EOS = 1
BLANK = 2  # a token hidden by noise or masking
FIRST_BOS = 3  # + 0 or 1: opens a sentence in that language
FIRST_PLACEHOLDER = 5  # a placeholder stands for a token that is copied through
PLACEHOLDERS = 8
FIRST_SUBWORD = FIRST_PLACEHOLDER + PLACEHOLDERS


def is_placeholder(token_id: int) -> bool:
    return FIRST_PLACEHOLDER <= token_id < FIRST_SUBWORD

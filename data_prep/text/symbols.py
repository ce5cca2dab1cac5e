"""The ids that both languages share. Each language's pieces follow them."""

PAD = 0
END = 1
BLANK = 2  # a word hidden by noise
FIRST_START = 3  # + 0 or 1: starts the decoder in that language
FIRST_SLOT = 5  # slots stand for words that are carried over
SLOTS = 8
FIRST_PIECE = FIRST_SLOT + SLOTS

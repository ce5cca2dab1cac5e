"""Reading, normalising, tokenizing and casing text, and its ids."""

"""Tokenizers, sentence splitting and casing."""

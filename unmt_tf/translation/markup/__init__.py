"""Translates the words of a text, and keeps its layout, markup and protected spans unchanged."""

"""Checks that find duplicates, leaked test lines and text in the wrong language."""

"""Checks each translation against its source, and finds a better one if the meaning has changed."""

"""Errors, files, locks, messages, line reading and id arrays, which every package uses."""

"""Builds the HTML report on one run, or on several side by side."""

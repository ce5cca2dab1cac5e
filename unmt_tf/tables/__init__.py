"""The papers' tables as grids of runs, and what those runs scored."""

"""The papers' tables as grids of runs, and the HTML report on a run."""

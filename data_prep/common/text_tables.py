"""Formats rows of text as a table. The first row holds the headings."""

from collections.abc import Sequence

Rows = Sequence[Sequence[str]]


def markdown_table(rows: Rows) -> str:
    """Returns the rows as a Markdown table."""
    headings, *body = rows
    rule = ["---"] * len(headings)
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *body])


def terminal_table(rows: Rows) -> str:
    """Returns the rows in columns, the first aligned to the left and the others to the right."""
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(name_width), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)

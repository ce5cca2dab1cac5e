"""Scores as text for a terminal."""

from unmt_tf.metrics.scores import Scores

_COLUMNS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "ter": "TER",
    "bleu_tok": "multi-bleu",
    "bleu_tok_lc": "multi-bleu-lc",
}


def table(results: dict[str, Scores]) -> str:
    """One row for each direction or file, its baseline or p-values below it, then signatures."""
    rows = [["", *_COLUMNS.values()]]
    for name, scores in results.items():
        rows.append([name, *(f"{scores[key]:.2f}" for key in _COLUMNS)])
        if (paper := scores.get("bleu_paper")) is not None:
            cells = (f"{paper:.2f}" if key == "bleu_tok" else "" for key in _COLUMNS)
            rows.append(["  as the papers score", *cells])
        if baseline := scores.get("word_by_word"):
            rows.append(["  word by word", *(f"{baseline[key]:.2f}" for key in _COLUMNS)])
        if p := scores.get("p_values"):
            cells = (f"{p[key]:.3f}" if key in p else "" for key in _COLUMNS)
            rows.append(["  p against the first", *cells])
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]
    signatures = dict.fromkeys(
        f"{title}: {scores['signatures'][key]}"
        for key, title in _COLUMNS.items()
        for scores in results.values()
    )
    return "\n".join([*map(str.rstrip, lines), "", *signatures])

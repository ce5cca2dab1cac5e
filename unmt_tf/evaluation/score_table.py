"""Scores as text for a terminal."""

from collections.abc import Mapping

from data_prep.common.text_tables import terminal_table
from unmt_tf.evaluation.scores import Scores

_COLUMNS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "ter": "TER",
    "bleu_tok": "multi-bleu",
    "bleu_tok_lc": "multi-bleu-lc",
}


def score_table(results: dict[str, Scores]) -> str:
    """One row for each direction or file, its baseline or p-values below it, then signatures."""
    signatures = dict.fromkeys(
        f"{title}: {scores['signatures'][key]}"
        for key, title in _COLUMNS.items()
        for scores in results.values()
    )
    kept = [
        f"{name}: {kind} survive in {counts['kept']:,} of {counts['sentences']:,} sentences"
        for name, scores in results.items()
        for kind, counts in scores.get("survival", {}).items()
        if counts["sentences"]
    ]
    parts = [terminal_table(score_rows(results)), "\n".join(kept), "\n".join(signatures)]
    return "\n\n".join(filter(None, parts))


def score_rows(results: dict[str, Scores]) -> list[list[str]]:
    """The headings come first."""
    rows = [["", *_COLUMNS.values()]]
    for name, scores in results.items():
        rows.append(_row(name, scores))
        if "bleu_paper" in scores:
            rows.append(_row("  as the papers score", {"bleu_tok": scores["bleu_paper"]}))
        if baseline := scores.get("word_by_word"):
            title = "  source, untranslated" if baseline.get("untranslated") else "  word by word"
            rows.append(_row(title, baseline))
        if "p_values" in scores:
            rows.append(_row("  p against the first", scores["p_values"], digits=3))
    return rows


def _row(title: str, values: Mapping[str, float], digits: int = 2) -> list[str]:
    return [title, *(f"{values[key]:.{digits}f}" if key in values else "" for key in _COLUMNS)]

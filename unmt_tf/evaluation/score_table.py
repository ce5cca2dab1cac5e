"""Lays out scores as a table, with the baselines under each model."""

from collections.abc import Mapping

from data_prep.common.text_tables import terminal_table
from unmt_tf.evaluation.baselines import (
    BASELINE_TITLES,
    THIS_TEST_SET,
    baseline_caveats,
    baselines_of,
)
from unmt_tf.evaluation.scores import Scores

_HEADINGS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "ter": "TER",
    "bleu_tok": "multi-bleu",
    "bleu_tok_lc": "multi-bleu-lc",
}
_KEPT = {
    "names": "names survive",
    "numerals": "numerals survive",
    "number_words": "number words keep their value",
    "negations": "a negation is kept",
    "affirmations": "no negation is added",
    "form": "nothing is padded, looped or cut",
}


def score_table(results: dict[str, Scores]) -> str:
    """Returns the scores as text for a terminal. `results` has them by direction or by file.

    Below the table come a warning for each direction in which a baseline wins, the counts of
    names, numbers and negations that were kept, and sacreBLEU's signatures.
    """
    warnings = [f"Warning: {caveat}" for caveat in baseline_caveats(results, THIS_TEST_SET)]
    survival = [
        f"{name}: {_KEPT[kind]} in {counts['kept']:,} of {counts['sentences']:,} sentences"
        for name, scores in results.items()
        for kind, counts in scores.get("survival", {}).items()
        if counts["sentences"]
    ]
    signatures = dict.fromkeys(
        f"{heading}: {scores['signatures'][metric]}"
        for metric, heading in _HEADINGS.items()
        for scores in results.values()
    )
    citation = ["Signatures of the metrics, for citing these scores:", *signatures]
    paragraphs = ["\n".join(lines) for lines in (warnings, survival, citation) if lines]
    return "\n\n".join([terminal_table(score_rows(results)), *paragraphs])


def score_rows(results: dict[str, Scores]) -> list[list[str]]:
    """Returns the table's cells: the headings, then a row for each direction or file.

    The indented rows below each hold its baselines, or its p-values against the first file.
    """
    rows = [["", *_HEADINGS.values()]]
    for name, scores in results.items():
        rows.append(_row(name, scores))
        if "bleu_paper" in scores:
            rows.append(_row("  as the papers score", {"bleu_tok": scores["bleu_paper"]}))
        for key, baseline in baselines_of(scores).items():
            rows.append(_row(f"  {BASELINE_TITLES[key]}", baseline))
        if "p_values" in scores:
            rows.append(_row("  p against the first", scores["p_values"], digits=3))
    return rows


def _row(title: str, values: Mapping[str, float], digits: int = 2) -> list[str]:
    cells = [f"{values[metric]:.{digits}f}" if metric in values else "" for metric in _HEADINGS]
    return [title, *cells]

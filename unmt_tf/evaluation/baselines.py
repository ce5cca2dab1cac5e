"""The two baselines that a model must beat, and the sentences that say when it does not.

One baseline translates word by word with the initial lexicon. The other leaves the source
untranslated, which is hard to beat between close languages.
"""

from collections.abc import Mapping
from typing import Any

from unmt_tf.evaluation.caveats import NO_BETTER

WORD_BY_WORD, UNTRANSLATED = "word_by_word", "untranslated"  # keys in a direction's scores
BASELINE_TITLES = {WORD_BY_WORD: "word by word", UNTRANSLATED: "source, untranslated"}
BASELINE_PHRASES = {
    UNTRANSLATED: "the untranslated source",
    WORD_BY_WORD: "word-by-word translation",
}
_COMPARED_METRICS = {"bleu": "BLEU", "chrf": "chrF"}
RUN_TEST_SET, THIS_TEST_SET = "the run's test set", "this test set"


def baselines_of(scores: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Returns the scores of each baseline that one direction's `scores` hold, by baseline key.

    Stored results may lack either baseline. For a model without a lexicon, the entry
    `word_by_word` holds the untranslated source and is marked so, and is returned as that.
    """
    baselines = {key: scores[key] for key in BASELINE_TITLES if key in scores}
    if baselines.get(WORD_BY_WORD, {}).get(UNTRANSLATED):
        baselines.setdefault(UNTRANSLATED, baselines.pop(WORD_BY_WORD))
    return baselines


def unbeaten_baselines(scores: Mapping[str, Any]) -> dict[str, list[str]]:
    """Returns each baseline that scores at least as high as the model, with those metrics' names.

    `scores` are those of one direction. BLEU and chrF are compared.
    """
    unbeaten: dict[str, list[str]] = {}
    for key, baseline in baselines_of(scores).items():
        for metric, name in _COMPARED_METRICS.items():
            if baseline[metric] >= scores[metric]:
                unbeaten.setdefault(key, []).append(name)
    return unbeaten


def baseline_caveats(
    results: Mapping[str, Mapping[str, Any]], scored_on: str = RUN_TEST_SET
) -> list[str]:
    """Returns one caveat for each direction in which the model does not beat both baselines.

    `results` has the scores by direction, as `evaluate --json` prints them. The caveats hold no
    figures, so that those of several runs can be merged.
    """
    caveats = []
    for direction, scores in results.items():
        unbeaten = unbeaten_baselines(scores)
        winners = [
            f"{phrase} (by {' and '.join(unbeaten[key])})"
            for key, phrase in BASELINE_PHRASES.items()
            if key in unbeaten
        ]
        if winners:
            caveats.append(f"{NO_BETTER} {' or '.join(winners)} in {direction}, on {scored_on}")
    return caveats

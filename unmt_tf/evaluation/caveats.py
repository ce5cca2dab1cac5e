"""Caveats: the sentences that tell a model's user what is wrong with it, or how it was trained.

They are stored on the model's card and travel with its exports, so they hold no path and no line
of the text. The first words of a caveat tell its kind, and are part of the stored format.
"""

import logging
from collections.abc import Iterable

FAILS = "the model fails: "  # Validation found a fault, such as copying the input.
NO_BETTER = "the model is no better than"  # A baseline scored at least as high.
SEEMS_NO_BETTER = "the model seems no better than"  # The same, estimated without references.
NOT_VALIDATED = "the model was saved before its first validation, so it may not translate at all"
LATEST_WEIGHTS = "taking the latest weights, not the best-scoring ones"  # follows "chosen by"
log = logging.getLogger(__name__)


def log_caveats(caveats: Iterable[str]) -> None:
    """Logs each distinct caveat as a warning. Call it once, when a model is loaded."""
    for caveat in dict.fromkeys(caveats):
        log.warning("%s", caveat)


def faults_in(caveats: Iterable[str]) -> list[str]:
    """Returns the faults for which the model failed validation, or an empty list."""
    return [caveat.removeprefix(FAILS) for caveat in caveats if caveat.startswith(FAILS)]


def about_training(caveats: Iterable[str]) -> list[str]:
    """Returns the caveats on how a model was trained, without those on how well it translates.

    These still hold for another model that continues training from it.
    """
    verdicts = (FAILS, NO_BETTER, SEEMS_NO_BETTER, NOT_VALIDATED)
    return [caveat for caveat in caveats if not caveat.startswith(verdicts)]


def combined_caveats(
    training: Iterable[str], comparisons: Iterable[str], faults: Iterable[str]
) -> tuple[str, ...]:
    """Returns the caveats of a card, each once and the gravest last, where a reader sees it."""
    return tuple(dict.fromkeys([*training, *comparisons, *(FAILS + fault for fault in faults)]))

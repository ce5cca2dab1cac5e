"""Finds texts, dev sets and test sets that were given under the other language's label."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from data_prep.cleaning.findings import Finding
from data_prep.cleaning.language_id import LanguageIdentifier

# These words only serve to notice swapped labels, for which it is enough that either is listed.
_COMMON_WORDS = {
    "ar": "في من على أن إلى",
    "cs": "se na je že v",
    "de": "der die und das nicht ist",
    "en": "the and of to is with",
    "es": "el la los que y del",
    "fr": "le les et est une des",
    "hi": "के है में की और",
    "hu": "az és hogy nem egy",
    "it": "il di che e non per",
    "nl": "het een van en niet",
    "pl": "się nie i w że",
    "pt": "o que e do não uma",
    "ro": "și în să pe cu",
    "ru": "и в не что на",
    "sv": "och att det som är",
    "tr": "bir ve bu için ile",
    "zh": "的 了 是 不 在",
}
_MIN_COMMON_SHARE = 0.04  # A language's common words make up at least this share of its text.
# The evidence for a swap must outweigh that against it by this factor. A lower one would notice
# more swaps, and raise more false alarms between close languages.
_MIN_MAJORITY = 4
_MIN_LINES_TO_REFUSE = 5


def find_swapped_labels(
    labels: Sequence[str], identifier: LanguageIdentifier, may_refuse: bool
) -> Iterator[Finding]:
    """Yields a finding if the common words of a label's language are in the other label's text.

    `labels` are the names of the identifier's languages 0 and 1. The finding is an error if
    `may_refuse` is true and the languages are clearly distinct, and is otherwise a warning.
    """
    for index, label in enumerate(labels):
        language_code = label.lower().partition("_")[0]
        common_words = _COMMON_WORDS.get(language_code, "").split()
        shares = [
            sum(counts[word] for word in common_words) / max(1, counts.total())
            for counts in identifier.counts
        ]
        if shares[1 - index] > max(_MIN_COMMON_SHARE, _MIN_MAJORITY * shares[index]):
            message = (
                f"the text given as {labels[1 - index]} has the common words of {label}, and the "
                f"text given as {label} lacks them: swap the labels of --mono"
            )
            refuses = may_refuse and identifier.are_distinct
            yield _error_or_warning(Finding("swapped_labels", "warning", message), refuses)
            return


def find_swapped_set(
    split: str, lines: Mapping[str, Sequence[str]], identifier: LanguageIdentifier, may_refuse: bool
) -> Iterator[Finding]:
    """Yields a finding if a file of a dev or test set is in the other label's language.

    Args:
        split: "dev" or "test".
        lines: The set's lines by label, in the order of the identifier's languages.
        identifier: What was learned from the two monolingual texts.
        may_refuse: Whether a clear case is an error rather than a warning.
    """
    foreign_lines = {}  # For each label whose file seems wrong, the lines that show it.
    for index, label in enumerate(lines):
        votes = Counter(map(identifier.likelier_language, lines[label]))
        if votes[1 - index] > _MIN_MAJORITY * votes[index]:
            foreign_lines[label] = votes[1 - index]
    if not foreign_lines:
        return
    has_enough_lines = min(foreign_lines.values()) >= _MIN_LINES_TO_REFUSE
    refuses = may_refuse and identifier.are_distinct and has_enough_lines
    if len(foreign_lines) == len(lines):
        message = (
            f"each --{split} file is in the language of the other label's --mono text: swap the "
            f"labels of --{split} or of --mono"
        )
        yield _error_or_warning(Finding("swapped_set", "warning", message), refuses)
    elif identifier.are_distinct:
        ((label, count),) = foreign_lines.items()
        message = f"--{split} {label}=FILE seems to be in the other language: check that file"
        yield _error_or_warning(Finding("swapped_set", "warning", message, label, count), refuses)


def _error_or_warning(warning: Finding, refuses: bool) -> Finding:
    """Returns `warning`, or if it `refuses`, the same as an error that says how to override it."""
    if not refuses:
        return warning
    message = f"{warning.message}, or set data.clean=false"
    return dataclasses.replace(warning, level="error", message=message)

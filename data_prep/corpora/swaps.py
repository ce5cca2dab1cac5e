"""Files that were given under each other's language."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from data_prep.corpora.findings import Finding
from data_prep.corpora.languages import Languages

# A label can be anything, so these only warn. One known label is enough to show a swap.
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
_MIN_SHARE = 0.04  # of a text, that its language's common words make up
_TO_ONE = 4
_MIN_LINES = 5  # for a refusal


def find_swapped_labels(labels: Sequence[str], languages: Languages) -> Iterator[Finding]:
    for index, label in enumerate(labels):
        words = _COMMON_WORDS.get(label.lower().partition("_")[0], "").split()
        shares = [sum(c[word] for word in words) / max(1, c.total()) for c in languages.counts]
        if shares[1 - index] > max(_MIN_SHARE, _TO_ONE * shares[index]):
            message = (
                f"the text given as {labels[1 - index]} has the common words of {label}, and that "
                f"given as {label} lacks them: the --mono labels seem swapped"
            )
            yield Finding("swapped_labels", "warning", message)
            return


def find_swapped_set(
    split: str, lines: Mapping[str, Sequence[str]], languages: Languages, may_refuse: bool
) -> Iterator[Finding]:
    """`lines` has a dev or test set by label, in the order of `languages`."""
    labels, astray = list(lines), {}
    for index, label in enumerate(labels):
        votes = Counter(map(languages.likelier, lines[label]))
        if votes[1 - index] > _TO_ONE * votes[index]:
            astray[label] = votes[1 - index]
    if len(astray) == len(labels):
        is_sure = languages.are_distinct and min(astray.values()) >= _MIN_LINES
        message = (
            f"each --{split} file is in the language of the other label's --mono text: swap the "
            f"labels of --{split} or of --mono"
        )
        if is_sure and may_refuse:
            yield Finding("swapped_set", "error", f"{message}, or set data.clean=false")
        else:
            yield Finding("swapped_set", "warning", message)
    elif astray and languages.are_distinct:
        (label,) = astray
        message = f"--{split} {label}=FILE seems to be in the other language: check that file"
        yield Finding("swapped_set", "warning", message, label, astray[label])

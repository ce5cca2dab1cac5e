"""Relates a model's language labels to the codes that clients send and the names that they show."""

from collections.abc import Sequence

import babel


def find_language(code: str, labels: Sequence[str]) -> int | None:
    """Returns the index of the label that a client means by `code`, or None if that is unclear.

    Case does not matter, and `-` equals `_`. Either side may be the more specific, so `en-US`
    finds `en`, and `pt` finds `pt_BR`. But `pt-PT` does not find `pt_BR`.
    """
    if code in labels:
        return labels.index(code)
    asked, offered = _subtags(code), [_subtags(label) for label in labels]
    if asked in offered:
        return offered.index(asked)
    more_general = [tags for tags in offered if asked[: len(tags)] == tags]
    if more_general:
        return offered.index(max(more_general, key=len))
    more_specific = [tags for tags in offered if tags[: len(asked)] == asked]
    return offered.index(more_specific[0]) if len(more_specific) == 1 else None


def language_name(label: str) -> str:
    """Returns the English name in Unicode's CLDR, such as "Portuguese (Brazil)" for `pt_BR`.

    A label that is not a language code, such as `formal`, is returned as it is.
    """
    english = babel.Locale("en")
    language, *details = _subtags(label)
    if language not in english.languages:
        return label
    detail_names = [
        english.territories.get(tag.upper()) or english.scripts.get(tag.title()) or tag
        for tag in details
    ]
    name = english.languages[language]
    return f"{name} ({', '.join(detail_names)})" if details else name


def _subtags(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")

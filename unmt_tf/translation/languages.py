"""Relates a model's language labels to language codes, and to the names that people know."""

from collections.abc import Sequence

import babel
import regex

_IS_LANGUAGE_CODE = regex.compile("[a-z]{2,3}").fullmatch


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


def language_tag(label: str) -> str | None:
    """Returns the label as HTML and XML spell it, such as "pt-BR" for `pt_BR`.

    It returns None for a label that is not a language code, such as `formal`.
    """
    language, *details = _subtags(label)
    if not _IS_LANGUAGE_CODE(language):
        return None
    usual_case = {2: str.upper, 4: str.title}  # for a region and for a script
    return "-".join([language, *(usual_case.get(len(tag), str)(tag) for tag in details)])


def label_for_code(code: str, labels: Sequence[str]) -> str | None:
    """Returns the label that a document's language code means, or None if it means none of them.

    As in `find_language`, one side may be the more specific. Besides, `deu` means `de`, gettext's
    `de_DE.UTF-8` and `de@formal` do too, and `zh-Hant-TW` means `zh_TW`.
    """
    found = _canonical_subtags(code)
    agreeing = {}  # the number of subtags that only one side has
    for label in labels:
        own = _canonical_subtags(label)
        if own[0] == found[0] and (set(own) <= set(found) or set(found) <= set(own)):
            agreeing[label] = len(set(own) ^ set(found))
    return min(agreeing, key=agreeing.__getitem__, default=None)


def code_of_language_named(text: str) -> str | None:
    """Returns the code of the language whose English name starts the text, as in "German team"."""
    codes = {name: code for code, name in babel.Locale("en").languages.items()}
    names = [name for name in codes if f"{text} ".startswith(f"{name} ")]
    return codes[max(names, key=len)] if names else None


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


def _canonical_subtags(code: str) -> list[str]:
    """Returns the subtags with CLDR's code for the language, and without gettext's additions."""
    language, *details = _subtags(regex.split("[.@]", code.strip())[0])
    preferred = babel.core.get_global("language_aliases").get(language, language)
    return [_subtags(preferred)[0], *details]


def _subtags(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")

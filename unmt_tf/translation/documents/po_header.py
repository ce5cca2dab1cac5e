"""The header of a PO catalogue, which states its language, encoding and plural rule."""

import gettext
from collections import Counter
from typing import NamedTuple

import regex
from babel.messages.plurals import PLURALS  # generated from Unicode's CLDR

from unmt_tf.translation.languages import code_of_language_named, language_tag

_PLURAL_FORMS = regex.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
# The numbers on which a plural rule is tried. Some languages have a form for whole millions.
_NUMBERS = [*range(200), 1_000_000]


class PluralRule(NamedTuple):
    """Which plural form goes with which number."""

    text: str  # the value of the header's field
    numbers: list[set[int]]  # for each form, those of `_NUMBERS` that take it

    @classmethod
    def parse(cls, text: str) -> "PluralRule | None":
        """Returns the rule of a Plural-Forms field, or None if gettext could not use it."""
        found = _PLURAL_FORMS.search(text)
        if not found:
            return None
        numbers: list[set[int]] = [set() for _ in range(int(found[1]))]
        try:
            form_of = gettext.c2py(found[2].strip())  # This accepts only arithmetic on `n`.
            for number in _NUMBERS:
                numbers[form_of(number)].add(number)
        except (ValueError, ArithmeticError, IndexError):
            return None
        return cls(text, numbers)

    @classmethod
    def of_language(cls, label: str) -> "PluralRule | None":
        """Returns the language's rule in Unicode's CLDR, or None if it is not listed there."""
        code = (language_tag(label) or "").replace("-", "_")
        listed = PLURALS.get(code) or PLURALS.get(code.partition("_")[0])
        return cls.parse(f"nplurals={listed[0]}; plural={listed[1]};") if listed else None

    def form_for(self, numbers: set[int]) -> int:
        """Returns the form that best serves the numbers: the singular, or else the commonest."""
        if 1 in numbers and 2 not in numbers:
            numbers = {1}
        shared = Counter({form: len(own & numbers) for form, own in enumerate(self.numbers)})
        return shared.most_common(1)[0][0] if numbers else self.general_form

    @property
    def general_form(self) -> int:
        """The form that most numbers take."""
        return self.form_for(set(_NUMBERS))


ENGLISH_RULE = PluralRule("nplurals=2; plural=(n != 1);", [{1}, set(_NUMBERS) - {1}])


class Header:
    """The `Name: value` lines of a header. Lines that are not set stay exactly as they are."""

    def __init__(self, text: str) -> None:
        self.text = text

    def get(self, name: str) -> str:
        """Returns a field's value, which is empty if the field is missing."""
        found = self._field(name).search(self.text)
        return found[1].strip() if found else ""

    def set(self, name: str, value: str) -> None:
        """Replaces a field's value, or adds the field at the end."""
        line = f"{name}: {value}\n"
        self.text, count = self._field(name).subn(lambda _: line, self.text)
        if not count:
            separator = "\n" if self.text and not self.text.endswith("\n") else ""
            self.text += separator + line

    def remove(self, name_pattern: str) -> None:
        """Removes every field whose name matches the regular expression."""
        self.text = self._field(name_pattern).sub("", self.text)

    @property
    def language(self) -> str | None:
        """The code of the catalogue's language. Old catalogues name only its translation team."""
        stated = self.get("Language")
        if stated.upper() not in ("", "LANGUAGE", "LL", "LL_CC", "NONE"):
            return code_of_language_named(stated) or stated
        return code_of_language_named(self.get("Language-Team").partition("<")[0].strip())

    @staticmethod
    def _field(name: str) -> regex.Pattern[str]:
        return regex.compile(rf"(?im)^{name}:([^\n]*)\n?")

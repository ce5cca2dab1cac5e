"""Frequent casing: a model sees lower case, and each output word gets its commonest form back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from data_prep.tokenization.tokens import GLUE


def capitalised(word: str) -> str:
    """Returns the word with a capital first letter. Unlike `str.title`, it keeps the rest."""
    return word[0].title() + word[1:]


@dataclass(frozen=True)
class Casing:
    """Where a language writes capitals.

    Attributes:
        forms: For each lower-case word, its commonest form inside a sentence, if that differs.
        openers: The symbols that are usually followed by a capital, such as a full stop.
    """

    forms: dict[str, str]
    openers: list[str]

    def restore(self, tokens: list[str], capital_first: bool) -> list[str]:
        """Returns the tokens with their usual capitals. A token that has a capital is unchanged.

        The word after an opener gets a capital too, as does the first word if `capital_first`.
        """
        cased, needs_capital = [], capital_first
        for token in tokens:
            form = self.forms.get(token, token)
            if token.strip(GLUE)[:1].isalnum():
                if needs_capital and form.islower() and "." not in form:  # URLs keep their case.
                    form = capitalised(form)
                needs_capital = False
            elif token in self.openers:
                needs_capital = True
            cased.append(form)
        return cased


def is_mark(token: str) -> bool:
    """Returns whether the token is punctuation or a symbol, with no letter or digit."""
    return not any(map(str.isalnum, token))


def case_variant_at(
    tokens: Sequence[str], position: int, case_is_meaningful: bool, rank_of: Mapping[str, int]
) -> str | None:
    """Returns the case variant to read a capitalised token as, or None if the word has only one.

    Case variants are two words that differ only in a capital, such as German "sie" (she) and "Sie"
    (you). Where any word would be capitalised, the commoner variant is chosen, unless the token
    forms a clause by itself, as "Well" does in "Well, I came".

    Args:
        tokens: The tokens of a segment.
        position: The index of the token to read.
        case_is_meaningful: False at the start of a sentence and in a heading.
        rank_of: A number for each known word, which is lower for a commoner word.
    """
    token = tokens[position]
    lower, with_capital = token.lower(), capitalised(token.lower())
    if lower in (token, with_capital) or with_capital not in rank_of:
        return None
    stands_alone = position == 0 and all(map(is_mark, tokens[1:2]))
    is_commoner = lower not in rank_of or rank_of[with_capital] < rank_of[lower]
    return with_capital if case_is_meaningful or stands_alone or is_commoner else lower

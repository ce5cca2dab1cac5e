"""Tells words from everything else, one chunk at a time.

A chunk is a run of characters without a space. It is prose if it is a word or a plain number, with
the punctuation of a sentence around it. Any other chunk, such as an address, a date, a placeholder
or a name from a program, is kept whole, so no list of such things is needed.
"""

from collections.abc import Iterator

import regex

from data_prep.common.normalization import JOINERS
from data_prep.tokenization.tokens import UNSPACED, once_per_token
from unmt_tf.translation.markup.invisible import DIRECTIONS

# These take the place of what was found before the chunks are read. No user's text has them.
OPAQUE = "\ufdd2"  # a part of a chunk that is not prose, and may have had spaces
BEFORE_WORD = "\ufdd3"  # ends a chunk, and belongs to what follows, like an opening tag
AFTER_WORD = "\ufdd4"  # ends a chunk, and belongs to what precedes, like a closing tag

SYMBOL = r"[\p{S}\p{Pc}#%&*/@\\§¶†‡•‰′″]"
# Letters between stops, as in "U.S." and "Ph.D."
DOTTED_ABBREVIATION = r"(?:(?:\p{L}\p{M}*+){1,2}\.){2,}+"
_WIDE_PUNCTUATION = r"—―\u3001-\u303f！（），．：；？"  # This needs no space beside it.
_CHUNK = regex.compile(rf"[^\s{BEFORE_WORD}{AFTER_WORD}{UNSPACED}{_WIDE_PUNCTUATION}]++")
_PUNCTUATION = rf"(?:(?!{SYMBOL}|[{{}}])\p{{P}}|[{DIRECTIONS}])"
_LEADING = regex.compile(
    rf"(?:(?!\{{)[\p{{Ps}}\p{{Quotation_Mark}}¿¡…{DIRECTIONS}]|\.\.\.|(?!-)\p{{Pd}}(?!\d))*+"
)
_TRAILING = regex.compile(rf"(?r)(?:(?!\p{{Ps}}(?<!\p{{Quotation_Mark}})){_PUNCTUATION})*+")
_PLAIN_NUMBER = r"[0-9]++(?:(?:[.,][0-9]{2,3}(?![0-9]))*[.,]|:)[0-9]++(?![.,:][0-9])"
_LETTERS = rf"[\p{{L}}\p{{M}}\p{{N}}{JOINERS}]"
_WORD_PART = regex.compile(rf"((?:{_PLAIN_NUMBER}|{_LETTERS}){_LETTERS}*+)")
_IS_PUNCTUATION = regex.compile(rf"{_PUNCTUATION}++").fullmatch
_IS_QUOTES_OR_BRACKETS = regex.compile(r"""["'()\[\]]++""").fullmatch
_IS_DOTTED_ABBREVIATION = regex.compile(DOTTED_ABBREVIATION).fullmatch
_IS_NAME_OR_FORMULA = regex.compile(r"\p{Ll}\p{Lu}|[\p{L}0-9]\p{No}").search  # "iPad", "m²", "H₂O"
_HAS_CASELESS_LETTER = regex.compile(r"\p{Lo}").search
# A raised number after a short word is an exponent, as in "km²".
_FOOTNOTE = regex.compile(r"(?r)[*†‡]++|(?<=\p{L}{4}[.,]?)[⁰¹²³⁴-⁹]++").match
_NO_DECIMALS = regex.compile(r"[.,]\p{Pd}{1,2}+").match  # as in the price "5,-"
_OPENING, _CLOSING = regex.compile(r"[(\[]"), regex.compile(r"[)\]]")
_ENCLOSES = regex.compile(r"\(\)|\[\]|\p{Quotation_Mark}{2}").fullmatch


def protected_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each chunk that is not prose, without the punctuation around it.

    In a script without spaces, the letters are prose, and the chunks are what lies between them.
    """
    for chunk in _CHUNK.finditer(text):
        if _is_plain_word(chunk[0]):  # This shortcut is only for speed.
            continue
        first, stop = chunk.span()
        if first and not text[first - 1].isspace() and text[first - 1] != BEFORE_WORD:
            first += text[first] in ",;:!?-"  # It continues a word, as in "<b>web</b>-based".
        start = _LEADING.match(text, first, stop).end()
        end = _TRAILING.match(text, start, stop).start()
        core = text[start:end]
        footnote = _FOOTNOTE(core)
        if footnote and footnote.start() and _is_prose(core[: footnote.start()].rstrip(".,")):
            yield start + footnote.start(), end
        elif core[-1:].isdigit() and (dash := _NO_DECIMALS(text, end, stop)):
            yield start, dash.end()
        elif not (_is_prose(core) or _IS_DOTTED_ABBREVIATION(text, start, end + 1)):
            yield _with_own_punctuation(text, range(first, stop), start, end)


@once_per_token
def _is_plain_word(chunk: str) -> bool:
    word = chunk[:-1] if chunk[-1] in ",.;:!?" else chunk
    return word.isalpha() and (word.islower() or word.istitle())


def _is_prose(core: str) -> bool:
    """Returns whether the text is empty, or has only words and the marks that can join words."""
    if _IS_NAME_OR_FORMULA(core):
        return False
    if core.isalnum() or not core:
        return True
    before, *parts, after = _WORD_PART.split(core) if _WORD_PART.search(core) else (core, "")
    joints = zip(parts[::2], parts[1::2], parts[2::2], strict=False)
    return not (before or after) and all(_joins_words(*joint) for joint in joints)


def _joins_words(left: str, mark: str, right: str) -> bool:
    """Returns whether prose can have this mark between two runs of letters or digits."""
    if right[0].isdigit() and (left[-1].isdigit() or mark == "-"):  # "1990–95", "UTF-8"
        return False
    if mark in ("", "-", "'", "`", "´"):
        return True
    if _IS_QUOTES_OR_BRACKETS(mark):  # Korean and Hebrew put these inside words. Code is in Latin.
        return bool(_HAS_CASELESS_LETTER(left + right))
    return bool(_IS_PUNCTUATION(mark)) and (not mark.isascii() or "--" in mark or "..." in mark)


def _with_own_punctuation(text: str, chunk: range, start: int, end: int) -> tuple[int, int]:
    """Widens a range that is not prose by the punctuation of its chunk that belongs to it.

    That is the other half of each of its pairs, as in `f(x)`, `a="b"` and `:smile:`, a final
    hyphen, and any quotation marks or brackets that enclose nothing else.
    """
    core = text[start:end]
    unclosed = len(_OPENING.findall(core)) - len(_CLOSING.findall(core))
    if unclosed > 0 and (closing := list(_CLOSING.finditer(text, end, chunk.stop))):
        end = closing[:unclosed][-1].end()
    elif unclosed < 0 and (opening := list(_OPENING.finditer(text, chunk.start, start))):
        start = opening[unclosed:][0].start()
    if start > chunk.start and text[start - 1] == '"' and core.count('"') % 2:
        start -= 1
    elif end < chunk.stop and text[end] in "\"':!" and core.count(text[end]) % 2:
        end += text[end] in "\"'" or text[end] == core[0]
    while end < chunk.stop and text[end] == "-":
        end += 1
    while start > chunk.start and end < chunk.stop and _ENCLOSES(text[start - 1] + text[end]):
        start, end = start - 1, end + 1
    return start, end

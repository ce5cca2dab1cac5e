"""Finds the code in a page that a server or a site generator removes before a browser sees it."""

import regex

from unmt_tf.translation.documents.base import line_number_at
from unmt_tf.translation.user_warnings import warn

# `masked` writes these noncharacters over code. A value acts as a word in its sentence, whereas no
# word may move across a statement.
VALUE, STATEMENT = "\ufdd1", "\ufdd2"

_FRONT_MATTER = regex.compile(
    r"""(?sx)
    (?:---[ \t]*\n(?!\s*?\n)  # After a blank line, a key must follow, or else this is a rule.
    | \s*+---[ \t]*\n(?=\s*+(?:\#[^\n]*+\s++)*+(?:["']?[\w.-]++["']?[ ]?:|---|\.\.\.))
    ).*?(?<=\n)(?:---|\.\.\.)[ \t]*(?=\n|\Z)
    | \s*+(\+\+\+|;;;|---(?=json|toml|yaml))\w*[ \t]*\n.*?(?<=\n)\1[ \t]*(?=\n|\Z)
    | \{[ \t]*\n\s*+"[\w-]++"\s*+:.*?\n\}[ \t]*(?=\n|\Z)"""
)
# Code between braces has no end tag outside its strings. This and the limit keep a stray `{{` from
# hiding the page, and the search from taking quadratic time.
_IN_BRACES = r"""(?>"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|(?!</[A-Za-z]|\{[{%#!]).){0,2000}?"""
TEMPLATE_CODE = (
    r"\{%-?\s*+(?<block>comment|highlight)\b(?:(?!\{%-?\s*+\g<block>).)*?\{%-?\s*+end\g<block>.*?%\}"
    r"|\{\{<\s*+highlight\b(?:(?!\{\{<).)*+\{\{<\s*+/highlight\s*+>\}\}"
    rf"|\{{\{{\{{?{_IN_BRACES}\}}\}}\}}?|\{{%{_IN_BRACES}%\}}|\{{!!{_IN_BRACES}!!\}}"
    r"|\{#\s(?:(?!\{#).){0,2000}?#\}|<%(?:(?!<%).)*?%>"
)
# PHP ends at the first `?>` outside its strings, or else at the end of the file.
_PHP = r"""<\?(?:php\b|=|\s)(?:
    "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? | /\*.*?(?:\*/|\Z) | (?://|\#)(?:(?!\?>)[^\n])*+
    | <<<[ ]*["']?(?<heredoc>\w++).*?(?:\n[ \t]*\g<heredoc>\b|\Z) | (?!\?>).
)*+(?:\?>|(?<unclosed>\Z))"""
_CODE = regex.compile(rf"(?s)(?x:{_PHP})|{TEMPLATE_CODE}|[\ufdd0-\ufdef]|\A\ufeff")
_IS_VALUE = regex.compile(
    r"<%[=:]|<%-\s*+[\w.]++\s*+-?%>|<\?=|<\?(?:php)?\s*+(?:echo|print)\b|\{!!"
    r"|\{\{(?![-~]?\s*+(?:[#/^!<>%]|(?:if|else|end|range|with|block|define)\b))"
).match


def front_matter_length(source: str) -> int:
    """Returns the length of the YAML, TOML or JSON block that the source starts with, or 0."""
    found = _FRONT_MATTER.match(source)
    return found.end() if found else 0


def is_value(code: str) -> bool:
    """Returns whether template code writes a value, like `{{ name }}` and unlike `{% if %}`."""
    return bool(_IS_VALUE(code))


def masked(source: str) -> str:
    """Returns the source with `VALUE` or `STATEMENT` for each character of template code."""

    def mask(code: regex.Match[str]) -> str:
        if code["unclosed"] is not None:
            line = line_number_at(source, code.start())
            warn(f"The PHP code at line {line} has no `?>`, so the rest is not translated")
        return (VALUE if is_value(code[0]) else STATEMENT) * len(code[0])

    return _CODE.sub(mask, source)

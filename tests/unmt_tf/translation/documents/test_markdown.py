from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, Markup, side, soup

MARKDOWN = """\
---\x20
title: Der Haus
---
# 1. {Der Haus|The house} #

{Der|The} **{König|king}** {ging in der|went into the} [{Haus|house}](/haus "Der Haus"){ und
| and }`der  Haus`,{ |
}<https://haus.de> \\* ![Haus](a.png) snake_case <kbd>Haus</kbd>.

> - [ ] {Er ist|He is} _{gut|good}_.
>   {Komm her|Come here}!

| {Haus|House} | 42 |
|---|---|
| {Brot|Bread} \\| `a` | [{Stein]|Stone][Stein]} |

    der König

```
der König
```
<p align="center">{Der Haus|The house}</p>

[Stein]: /stein
"""


class MarkdownTest(FormatTestCase):
    format = "markdown"

    def test_only_the_words_change_with_any_line_ends(self):
        self.assertOnlyWordsChange(MARKDOWN)

    @settings(max_examples=30)
    @given(st.data())
    def test_a_damaged_document_is_translated_or_refused(self, data):
        self.assertSurvivesDamage(side(MARKDOWN, 0), data)

    def test_a_sentence_is_translated_whole_across_tags_and_lines(self):
        self.assertOneSentence("> Er *sah*\n> [der Haus](y).")

    def test_a_term_that_looks_like_markup_stays_text(self):
        terms = {"Haus": '<i>A</i> & *b* | "c"'}
        found = scripted.faithful().translate_document(
            "|Haus|\n|-|", "en", "markdown", glossary=terms
        )
        self.assertEqual(found, '|\\<i\\>A\\</i\\> \\& \\*b\\* \\| "c"|\n|-|')

    @FormatTestCase.cases(
        binary=("a\n\0", "line 2"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        self.assertMalformed(*case)

    @settings(max_examples=100)
    @given(
        KINDS,
        soup(
            *["*der König*", "**gut _Haus_**", "[der Haus](/in)", "`der`", "![in](a)", "~~er~~"],
            *[
                "\n",
                "\n\n",
                "\n> ",
                "\n- ",
                "\n# ",
                "\n\n    ",
                "\n-|-\n",
                "\n==\n",
                "|",
                "*",
                "1.",
                "-",
                "\\*",
            ],
        ),
    )
    def test_markdown_renders_to_the_same_tree(self, kind, text):
        render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
        found = scripted.unruly(kind).translate_document(text, "en", "markdown")
        self.assertEqual(Markup(render(found)).found, Markup(render(text)).found, found)

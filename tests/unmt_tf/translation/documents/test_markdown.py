from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt, helpers

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, Markup, side, soup

MARKDOWN = """\
---\x20
title: Der Haus
---
# 1. {Der Haus|The house} #

{Der|The} **{König|king}** {ging in der|went into the} [{Haus|house}](/haus "{Brot|Bread}"){ und
| and }`der  Haus`,{ |
}<https://haus.de> \\* ![{Haus|House}](a.png) snake_case <kbd>Haus</kbd>.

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
DIALECT_MARKUP = [
    *["$der x$", ":haus:", "[^der]", "{{ der }}", "{% der %}", "[[Haus]]", "\n[^in]: "],
    *["\n:::haus\n", "\n!!! haus\n", "\n> [!NOTE]\n", "\n$$\nder\n$$\n", "{#haus}"],
]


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

    def test_a_link_is_not_searched_for_from_each_of_many_unclosed_brackets(self):
        with mock.patch.object(helpers, "parseLinkLabel", wraps=helpers.parseLinkLabel) as search:
            self.assertTranslates("[" * 1000 + "⟦Haus|House⟧](a)")
        self.assertBetween(search.call_count, 1, 500)

    def test_a_term_that_looks_like_markup_stays_text(self):
        terms = {"Haus": '<i>A</i> & *b* | "c"'}
        found = scripted.faithful().translate_document(
            "|Haus|\n|-|", "en", "markdown", glossary=terms
        )
        self.assertEqual(found, '|\\<i\\>A\\</i\\> \\& \\*b\\* \\| "c"|\n|-|')

    @FormatTestCase.cases(
        alert="> [!NOTE]\n> ⟦Der König|The king⟧\n\n> [!tip]- ⟦Haus|House⟧\n> ⟦Brot|Bread⟧",
        formulas="⟦Haus|House⟧\n$$\nder\n+ haus\n$$\n⟦Der|The⟧ $der haus$ ⟦ist|is⟧ \\(der + x\\)",
        latex="\\begin{align}\nder haus\n\\end{align}\n\n\\[\nder\n\\]\n⟦Haus|House⟧",
        prices="⟦Er sah|He saw⟧ $5 ⟦und|and⟧ $6.",
        container=":::tip ⟦Haus|House⟧\n⟦Brot|Bread⟧\n:::\n::: {.haus}\n:::haus[⟦Stein|Stone⟧]",
        admonition='!!! haus "⟦Haus|House⟧"\n    ⟦Brot|Bread⟧\n\n    ⟦Er|He⟧\n\n        der Haus',
        untitled='??? haus\n\n    ⟦Brot|Bread⟧\n\n=== "⟦Haus|House⟧"\n\n    - ⟦Stein|Stone⟧',
        directive="```{note} ⟦Haus|House⟧\n:class: haus\n⟦Brot|Bread⟧\n```\n```{code}\nHaus\n```",
        emoji="⟦Der|The⟧ :haus: ⟦ist gut|is good⟧ :+1:",
        footnotes="⟦Haus|House⟧.[^der] ⟦Er|He⟧\n\n[^der]: ⟦Brot|Bread⟧\n\n    ⟦Stein|Stone⟧",
        inline_footnote="⟦Der|The⟧ ⟦König|king⟧^[⟦Der Stein|The stone⟧.] ⟦ging|went⟧.",
        markdown_in_html='<div markdown="1">\n- ⟦Haus|House⟧\n- ⟦Brot|Bread⟧\n</div>',
        unchanged="[Merkel][] [Merkel]\nmerkel\n\n[Merkel]: /a",
        definitions="⟦Haus|House⟧\n: ⟦Brot|Bread⟧\n\n    ⟦Stein|Stone⟧\n\n*[DH]: ⟦Haus|House⟧",
        attributes="# ⟦Haus|House⟧ {#der .haus}\n[⟦Brot|Bread⟧]{.der}\n{: .haus}",
        pairs="⟦Der|The⟧ ==⟦König|king⟧== ⟦sah|saw⟧ [[Haus]] ⟦und|and⟧ [[Haus|⟦Brot|bread⟧]]",
        templates="{% if der %}\n⟦Haus|House⟧ {{ der * haus * 2 }}\n{% endif %}\n\n[TOC]",
        imports="import Haus from './haus'\n\n⟦Haus|House⟧",
        opted_out='<div translate="no">\n\nDer *Haus*\n\n- Haus\n\n</div>\n\n⟦Haus|House⟧',
        nested_html='> <p title="⟦Haus|House⟧">\n> ⟦Brot|Bread⟧\n> </p>\n\n- <p>⟦Stein|Stone⟧',
        html_in_a_cell="|<p>⟦Haus|House⟧</p>|\n|-|",
        placeholder="⟦Er sah|He saw⟧ <title> ⟦und|and⟧ <code>\n\n⟦Haus|House⟧",
        deep_list="".join("  " * depth + "- ⟦Haus|House⟧\n" for depth in range(30)),
        labels="**⟦Haus|House⟧:** Merkel\n**⟦Stein|Stone⟧:** Merkel\n**⟦Brot|Bread⟧**: 3",
        plain_labels="⟦Haus: gut|House: good⟧\n⟦Brot: gut|Bread: good⟧.",
        links="[⟦Haus|House⟧](/)\n[⟦Brot|Bread⟧](/b)\n[⟦Stein|Stone⟧][haus].",
        references='[Merkel] ⟦sah|saw⟧ ![Haus]\n\n[Merkel]: /a "⟦Brot|Bread⟧"\n[Haus]: /b',
        hard_breaks="⟦Haus|House⟧   \n⟦Brot|Bread⟧\\\n⟦Stein|Stone⟧",
        escapes="⟦Haus|House⟧ der\\_haus &copy; 1\\. ⟦Brot|Bread⟧",
    )
    def test_the_markup_of_each_dialect_is_kept_and_its_text_translated(self, sample):
        self.assertTranslates(sample)

    @FormatTestCase.cases(
        blank_line="---\n\n# Haus\ntitle: Haus\n---",
        dots="---\ntitle: Haus\n...",
        empty="---\n---",
        after_a_blank_line="\n---\ntitle: Haus\n---",
        toml='+++\ntitle = "Haus"\n+++',
        json='{\n  "title": "Haus"\n}',
        only_rules="---\n\n⟦Der Haus|The house⟧\n\n---",
    )
    def test_front_matter_is_kept(self, front_matter):
        self.assertTranslates(f"{front_matter}\n⟦Haus|House⟧\n\n---\n")

    @FormatTestCase.cases(
        fence=("```\nHaus\n", "line 3 is never closed"),
        comment=("<!-- Haus\n\nHaus", "line 3 is never closed"),
        nesting=(">" * 120 + " Haus", "nested"),
    )
    def test_text_that_stays_gets_a_warning(self, case):
        self.assertWarnsOf(f"⟦Haus|House⟧\n\n{case[0]}", case[1])

    @FormatTestCase.cases(
        binary=("a\n\0", "line 2"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        self.assertMalformed(*case)

    @settings(max_examples=100)
    @given(
        KINDS,
        soup(
            *["*der König*", "**gut _Haus_**", "[der Haus](/in)", "`der`", "![](a)", "~~er~~"],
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

    @settings(max_examples=60)
    @given(KINDS, soup(*DIALECT_MARKUP, "\n", "\n\n", "<b>der</b>", "![der](a 'Haus')"))
    def test_the_markup_of_dialects_survives(self, kind, text):
        found = self.translated(text, scripted.unruly(kind))
        for markup in DIALECT_MARKUP:
            self.assertEqual(found.count(markup.strip()), text.count(markup.strip()), found)

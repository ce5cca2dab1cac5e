import html.parser
import shutil
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import polib
import srt
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from data_prep.common.errors import UserError
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.documents import FORMATS, format_of

# In each, `{source|translation}` marks all that may change.
HTML = """\
<!DOCTYPE html>
<html lang=de><head><meta charset="{latin-1|utf-8}"><title>{Der Haus|The house}</title>
<style>p > b::after (der) </style><script>if (der < haus) "<b>"</script></head>
<BODY>
  <h1 id="haus" title='Der Haus'>1. {Der Haus|The house}</h1>
  <p>
    {Der|The} <b>{K&ouml;nig|king}</b>{
    ging| went} <!-- der -->{in der|into the} <a href="/haus?a&amp;b">{Haus|house}</a>.<br>{Er|He}
  <p>{Brot|Bread} &amp; &lt;b&gt; <code>der <i>Haus</i></code> <img alt="Haus"> &copy;</p>
  <pre>der   König</pre><p translate="no">Der Haus</p><td>&nbsp;{Haus|House}<sup>a</sup></td>
</BODY></html>
"""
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
SRT = """\
1
00:00:01,000 --> 00:00:02,500 X1:10
<i>{Der König ging|The king went}
{in der Haus|into the house}.</i>

7
00:00:03.0 --> 00:00:04.0
- {Komm her|Come here}
-{Er ist gut|He is good}.

8
00:00:05,000 --> 00:00:06,000
♪
"""
PO = r"""# Der Haus
msgid ""
msgstr ""
"Content-Type: text/plain; charset={CHARSET|UTF-8}\n"
"Language: {|en}\n"
"Plural-Forms: nplurals=3; plural=n%3;\n"

#. Der Haus
#: haus.c:1
#,{| fuzzy,} c-format
msgid "Der König \"%s\" sah %d Männer.\n"
msgstr "{|The king \"%s\" saw %d men.\n}"

{|#, fuzzy
}msgctxt "Haus"
msgid "_Datei\a"
msgstr "{|_File\a}"

msgid "Haus"
msgstr "Mansion"

{|#, fuzzy
}#| msgid "Brot"
msgid "Haus"
" ist"
msgid_plural "Männer waren"
msgstr[0] "{|House is}"
msgstr[1] "{|Men were"
msgstr[2] "Men were}"

#~ msgid "Stein"
#~ msgstr ""
"""
SAMPLES = {"html": HTML, "markdown": MARKDOWN, "srt": SRT, "po": PO}
KINDS = st.sampled_from(scripted.KINDS)
WORDS = [*scripted.WORDS, "König", "gut.", "ging,", "Merkel"]


def side(sample, index):
    """0 for the source, 1 for the translation."""
    first, *rest = (part.split("}") for part in sample.split("{"))
    return first[0] + "".join(both.split("|")[index] + after for both, after in rest)


def soup(*parts):
    return st.lists(st.sampled_from([*WORDS, *parts, *parts]), max_size=30).map(" ".join)


class Markup(html.parser.HTMLParser):
    """Each tag with its attributes and the tags around it."""

    def __init__(self, page):
        super().__init__()
        self.found, self.open = Counter(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found[tag, str(attributes), *self.open] += 1
        self.open += [tag] * (tag not in ("br", "img"))

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag):
        self.found["end", tag, self.open.pop() if self.open else None] += 1


class DocumentTest(TestCase):
    @TestCase.cases(**{name: name for name in SAMPLES})
    def test_only_the_words_change_with_any_line_ends(self, format):
        source, expected = side(SAMPLES[format], 0), side(SAMPLES[format], 1)
        for kind in ("plain", "prose"):
            translate = scripted.faithful(kind).translate_document
            self.assertEqual(translate(source, "en", format), expected)
        found = translate("\ufeff" + source.replace("\n", "\r\n"), "en", format)
        self.assertEqual(found, "\ufeff" * (format != "po") + expected.replace("\n", "\r\n"))

    def test_a_sentence_is_translated_whole_across_tags_and_lines(self):
        for format, source in [
            ("html", "<p>Er <b>sah</b>\n<!-- x --><a href=y>der Haus</a>.</p>"),
            ("markdown", "> Er *sah*\n> [der Haus](y)."),
            ("srt", "1\n00:00:01,000 --> 00:00:02,000\n<i>Er sah</i>\nder Haus."),
        ]:
            translator = scripted.faithful("prose")
            translator.translate_document(source, "en", format)
            [[segment]] = translator._backend.batches
            self.assertEqual(segment[:4], ["er", "sah", "der", "haus"])

    @TestCase.cases(
        html=("html", "<p>Haus</p>", '<p>&lt;i&gt;A&lt;/i&gt; &amp; *b* | "c"</p>'),
        markdown=("markdown", "|Haus|\n|-|", '|\\<i\\>A\\</i\\> \\& \\*b\\* \\| "c"|\n|-|'),
    )
    def test_a_term_that_looks_like_markup_stays_text(self, case):
        terms = {"Haus": '<i>A</i> & *b* | "c"'}
        found = scripted.faithful().translate_document(case[1], "en", case[0], glossary=terms)
        self.assertEqual(found, case[2])

    @TestCase.cases(
        open_tag=("html", '<p>Haus\n<a href="x>Haus</a>', "line 2"),
        open_script=("html", "\n\n<script>a", "<script>"),
        times=("srt", side(SRT, 0).replace("00:00:03.0 -->", "00:03 -->"), "line 7"),
        no_cue=("srt", "Der Haus\n", "line 1"),
        open_string=("po", 'msgid "a"\nmsgstr "b\n', "line 2"),
        no_msgstr=("po", 'msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "line 4"),
        no_msgid=("po", '\nmsgstr "a"\n', "line 2"),
        binary=("markdown", "a\n\0", "line 2"),
        lone_cr=("srt", side(SRT, 0).replace("\n", "\r"), "CR"),
        unknown=("docx", "a", "choose from text, html"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        with self.assertRefused(case[2]):
            scripted.faithful().translate_document(case[1], "en", case[0])

    def test_the_format_follows_the_name(self):
        names = ["a.HTM", "README.md.gz", "a.de.srt", "a.pot", "a.de"]
        found = [format_of(Path(name)) for name in names]
        self.assertEqual(found, ["html", "markdown", "srt", "po", "text"])

    @unittest.skipUnless(shutil.which("msgfmt"), "needs gettext")
    def test_gettext_accepts_a_translated_template_even_with_its_fuzzy_entries(self):
        plural = 'msgid "%d Haus"\nmsgid_plural "%d Männer in %s"\nmsgstr[0] ""\nmsgstr[1] ""\n'
        entries = [plural.replace("Haus", "Haus %s")]
        entries += [f'msgid "\\n%s {word} %d%% gut %lu: {word}\\n"\nmsgstr ""\n' for word in WORDS]
        template = "".join(f"#, c-format\n{entry}\n" for entry in entries)
        for kind in scripted.KINDS:
            path = self.file("a.po", scripted.unruly(kind).translate_document(template, "en", "po"))
            command = ["msgfmt", "--check", "--use-fuzzy", "-o", self.folder / "a.mo", path]
            result = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertLen(polib.pofile(str(path)).fuzzy_entries(), len(entries))


class WhateverTheModelWritesTest(TestCase):
    @settings(max_examples=60)
    @given(
        KINDS,
        st.recursive(
            soup("&lt;i&gt;", "&amp;", "<br>", "<img src=a>", '"', "(", ")", "<!-- <b> -->"),
            lambda inner: st.builds(
                "{1} <{0} id=der>{2}</{0}> {3}".format,
                st.sampled_from(["b", "a", "div", "code"]),
                *[inner] * 3,
            ),
            max_leaves=8,
        ),
    )
    def test_html_keeps_its_tree(self, kind, page):
        found = scripted.unruly(kind).translate_document(page, "en", "html")
        self.assertEqual(Markup(found).found, Markup(page).found)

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

    @settings(max_examples=40)
    @given(KINDS, st.lists(soup("\n", "<i>der</i>", "-", "12"), max_size=4))
    def test_subtitles_keep_their_cues(self, kind, contents):
        times = "00:00:01,000 --> 00:00:02,000"
        source = "".join(f"{n}\n{times}\nEr {text}.\n\n" for n, text in enumerate(contents))
        found = scripted.unruly(kind).translate_document(source, "en", "srt")
        self.assertEqual([cue.index for cue in srt.parse(found)], list(range(len(contents))))
        self.assertEqual(found.count("\n\n"), source.count("\n\n"))

    @settings(max_examples=150)
    @given(st.sampled_from(FORMATS), st.data())
    def test_a_damaged_document_is_translated_or_refused(self, format, data):
        source = side(SAMPLES.get(format, MARKDOWN), 0)
        start, length = data.draw(st.integers(0, len(source))), data.draw(st.integers(0, 40))
        damaged = source[:start] + data.draw(st.text('\n\t "<>[]*|#\\1', max_size=3))
        try:
            found = scripted.unruly().translate_document(
                damaged + source[start + length :], "en", format
            )
        except UserError as error:
            self.assertRegex(str(error), r"line \d+")
        else:
            self.assertNotRegex(found, "[\ufdd0-\ufdef]")

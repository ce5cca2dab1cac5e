import re
from collections import Counter

import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, Markup, side, soup
from unmt_tf.translation.documents import Document
from unmt_tf.translation.documents.base import LanguagePair
from unmt_tf.translation.user_warnings import collected_warnings

HTML = """\
<!DOCTYPE html>
<html lang={de|en}><head><meta charset="{latin-1|utf-8}"><title>{Der Haus|The house}</title>
<style>p > b::after (der) </style><script>if (der < haus) "<b>"</script></head>
<BODY>
  <h1 id="haus" title='{Der Haus|The house}'>1. {Der Haus|The house}</h1>
  <p>
    {Der|The} <b>{K&ouml;nig|king}</b>{
    ging| went} <!-- der -->{in der|into the} <a href="/haus?a&amp;b">{Haus|house}</a>.<br>{Er|He}
  <p>{Brot|Bread} &amp; &lt;b&gt; <code>der <i>Haus</i></code> <img alt="{Haus|House}"> &copy;</p>
  <pre>der   König</pre><p translate="no">Der Haus</p><td>&nbsp;{Haus|House}<sup>a</sup></td>
</BODY></html>
"""


class HtmlTest(FormatTestCase):
    format = "html"

    def test_only_the_words_change_with_any_line_ends(self):
        self.assertOnlyWordsChange(HTML)

    @settings(max_examples=30)
    @given(st.data())
    def test_a_damaged_document_is_translated_or_refused(self, data):
        self.assertSurvivesDamage(side(HTML, 0), data)

    def test_a_sentence_is_translated_whole_across_tags_and_lines(self):
        self.assertOneSentence("<p>Er <b>sah</b>\n<!-- x --><a href=y>der Haus</a>.</p>")

    def test_a_term_that_looks_like_markup_stays_text(self):
        terms = {"Haus": '<i>A</i> & *b* | "c"'}
        found = scripted.faithful().translate_document("<p>Haus</p>", "en", "html", glossary=terms)
        self.assertEqual(found, '<p>&lt;i&gt;A&lt;/i&gt; &amp; *b* | "c"</p>')

    @FormatTestCase.cases(
        menu='<nav><a href="/">⟦Haus|House⟧</a>\n  <a href="/s">\n ⟦Brot|Bread⟧\n </a></nav>',
        padded_links="<a>&nbsp;⟦Haus|House⟧&nbsp;</a> |\n<a> ⟦Brot|Bread⟧ </a>&nbsp;<a> 2 </a>",
        labels="<label>⟦Haus|House⟧</label> <label>⟦Stein|Stone⟧</label>",
        choices="<input type=radio> ⟦Haus|House⟧ <input type=CHECKBOX> ⟦Brot|Bread⟧",
        icons='<p><a><i class="a"></i> ⟦Haus|House⟧</a><p><a>⟦Brot|Bread⟧ <i class="b"></i></a>',
        noscript='<NOSCRIPT><p>⟦Haus|House⟧</p><img src="der" alt="⟦Brot|Bread⟧"></noscript>',
        noscript_in_head="<head><noscript><link href=der></noscript></head><body lang=⟦de|en⟧>",
        metadata='<meta name=description content="⟦Haus|House⟧"><meta name=author content=Haus>',
        fields='<input placeholder="⟦Haus|House⟧" value="Haus" aria-label=⟦Brot|Bread⟧ id=Haus>',
        buttons="<input type=button value=⟦Haus|House⟧><input type=submit name=a value=Haus>",
        in_a_sentence='⟦Der|The⟧ <a title="⟦Der Stein|The stone⟧">⟦König|king⟧</a>',
        on_code='<textarea placeholder="⟦Haus|House⟧">Haus</textarea>',
        frame='<iframe srcdoc="<p title=&quot;⟦Haus|House⟧&quot;>⟦Brot|Bread⟧"></iframe>',
        languages='<html lang="⟦de-AT|en⟧"><p lang=⟦de|en⟧>⟦Haus|House⟧<p lang=fr title=Haus>Haus',
        wrong_page_language="<html lang=⟦fr|en⟧ dir=⟦rtl|ltr⟧><p dir=rtl>⟦Haus|House⟧",
        implied_end='<ul><li class="notranslate">Haus<li>⟦Haus|House⟧</ul>',
        stray_end="<pre>Haus</br>Haus</p>Haus</pre>⟦Haus|House⟧",
        yes_in_no="<div translate=no>Haus <b translate=yes>⟦Haus|House⟧</b> <img alt=Haus></div>",
        yes_in_pre="<pre>Haus<i translate>⟦Haus|House⟧\n  ⟦Brot|Bread⟧</i></pre>",
        reopened="<p><b translate=no>Haus<p>Haus</b><p>⟦Haus|House⟧",
        outside_a_cell="😀<table translate=no>⟦Haus|House⟧<td>Haus</table>",
        raw_text="<xmp translate=yes>Haus</xmp><template>⟦Haus|House⟧</template>",
        xhtml='<html xmlns="http://www.w3.org/1999/xhtml"><script src="a"/><p>⟦Haus|House⟧</p>',
        values="⟦Der|The⟧ {{ der > b && c }} ⟦ist|is⟧ <%= der %> ⟦und|and⟧ <?= $der->haus ?>",
        statements="{% if der < 1 %}⟦Haus|House⟧{% else %}⟦Brot|Bread⟧{% endif %}{# der Haus #}",
        php="""<?php if ($a > 1) { echo "?> der Haus"; } // der's ?><p>⟦Haus|House⟧""",
        in_a_value='<a href="<?php echo "der" ?>" title="⟦Der|The⟧ {{ "der" }} ⟦Haus|house⟧">',
        stray_braces="<code>{{</code><p>⟦Haus|House⟧</p><code>}}</code>",
        front_matter="---\ntitle: Der Haus\n---\n<p>⟦Haus|House⟧",
        entities="⟦Brot|Bread⟧ &amp; &#169; &haus; ⟦und|and⟧ 1 > 0 <b>&#x32;</b>",
        not_a_charset='<meta property=og:image content="/a?encoding=gzip&charset=b">⟦Haus|House⟧',
    )
    def test_a_page_is_read_as_a_browser_reads_it(self, sample):
        self.assertTranslates(sample)

    def test_no_word_moves_across_a_template_statement(self):
        backwards = scripted.faithful(rewrite=lambda words: words[::-1])
        found = self.translated("{{#if a}}haus{{else}}brot{{/if}}", backwards)
        self.assertEqual(found, "{{#if a}}house{{else}}bread{{/if}}")

    def test_a_value_gets_the_quotes_and_escapes_that_its_translation_needs(self):
        found = self.translated("<img alt=Haus title='Haus'>", glossary={"Haus": 'A "b\'s"'})
        self.assertEqual(found, """<img alt="A &quot;b's&quot;" title='A "b&#x27;s"'>""")

    @FormatTestCase.cases(
        right_to_left=("ckb", '<html dir="rtl" lang=ckb>'),
        script=("az_Arab", '<html dir="rtl" lang=az-Arab>'),
        region=("pt_BR", "<html lang=pt-BR>"),
        not_a_language=("formal", "<html lang=de>"),
    )
    def test_the_page_names_its_new_language_and_direction(self, case):
        document = Document("<html lang=de>", "html", LanguagePair("de", case[0]))
        self.assertEqual(document.written_with([]), case[1])

    @FormatTestCase.cases(
        meta=("<meta charset={}>", "iso-8859-1"),
        content_type=('<meta http-equiv=Content-Type content="text/html; charset={}">', "latin1"),
        xml=('<?xml version="1.0" encoding="{}"?>', "windows-1252"),
    )
    def test_a_declared_charset_is_read_and_becomes_utf8(self, case):
        head, label = case
        found = self.translated(f"{head.format(label)}<p>König<p>€".encode("cp1252"))
        self.assertEqual(found.decode(), f"{head.format('utf-8')}<p>King<p>€")

    def test_an_element_that_the_parser_closes_early_gets_no_warning(self):
        with collected_warnings() as warnings:
            self.assertTranslates("<a id=x />⟦Haus|House⟧ <code>der <a>Haus</a></code>")
        self.assertEqual(warnings, [])

    def test_an_inlined_picture_stays(self):
        picture = f'<img src="data:image/png;base64,{"Haus" * 300_000}">'
        found = self.translated(f"Der {picture} König".encode())
        self.assertEqual(found.decode(), f"The {picture} king")

    @FormatTestCase.cases(
        tag='<a href="x>Haus</a>', script="<script>a", comment="<!-- Haus", code="<p><code>Haus"
    )
    def test_what_is_never_closed_is_kept_with_a_warning(self, rest):
        self.assertWarnsOf(f"<p>⟦Haus|House⟧\n{rest}", "line 2 is never closed")

    @settings(max_examples=60)
    @given(
        KINDS,
        st.recursive(
            soup(
                "&lt;i&gt;",
                "&amp;",
                "<br>",
                "<img src=a>",
                '"',
                "(",
                ")",
                "<!-- <b> -->",
                "{{ a }}",
                "\n",
            ),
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
            *["<p>", "</p>", "<li>", "<table>", "<td>", "</table>", "</br>", "<b>", "</b>", "<br>"],
            *[
                "<i translate=no>",
                "</i>",
                "<img alt='der Haus'>",
                "<pre>",
                "</pre>",
                "<",
                "&",
                "\n",
            ],
        ),
    )
    def test_tag_soup_keeps_its_tags_and_what_may_not_be_translated(self, kind, page):
        def outline(html):
            tree = turbohtml.parse(html)
            kept = [element.text.split() for element in tree.select("pre, i")]
            return Counter(element.css_path() for element in tree.select("p, li, td")), sorted(kept)

        found = self.translated(page, scripted.unruly(kind))
        self.assertEqual(outline(found), outline(page), found)
        tags = [Counter(re.findall(r"</?[a-z]+", html)) for html in (found, page)]
        self.assertEqual(*tags)

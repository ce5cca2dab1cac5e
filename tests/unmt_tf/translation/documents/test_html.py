from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, Markup, side, soup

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
        open_tag=('<p>Haus\n<a href="x>Haus</a>', "line 2"),
        open_script=("\n\n<script>a", "<script>"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        self.assertMalformed(*case)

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

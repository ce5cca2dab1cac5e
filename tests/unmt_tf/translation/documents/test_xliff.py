from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, side, soup

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
VERSION_1 = """\
<?xml version="1.0" encoding="{ISO-8859-1|UTF-8}"?>
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="Haus" datatype="html" source-language="de-DE"{| target-language="en"}><body>
  <trans-unit id="Haus">
    <source xml:lang="de">Der <g id="1">K&#246;nig</g> sah
      <x id="2"/> &amp; <bpt id="3">&lt;b></bpt>Brot<ept id="3">&lt;/b></ept>.</source>{|
    <target REVIEW>The <g id="1">king</g> saw <x id="2"/> &amp; \
<bpt id="3">&lt;b></bpt>bread<ept id="3">&lt;/b></ept>.</target>}
    <note>Der Haus</note>
    <alt-trans><source>Haus</source><target>Hut</target></alt-trans>
  </trans-unit>
  <trans-unit id="2"><source>Haus</source><target>Mansion</target></trans-unit>
  <trans-unit id="3"><source><![CDATA[<i>Haus</i>]]></source>\
<target{/| REVIEW>&lt;i&gt;House&lt;/i&gt;</target}></trans-unit>
  <trans-unit id="4"><source>Brot</source><target {state="new">Brot|REVIEW>Bread}</target>
  </trans-unit>
  <trans-unit id="5"><source>Brot</source><target>Brot</target></trans-unit>
  <group translate="no"><trans-unit id="6"><source>Haus</source></trans-unit></group>
  <trans-unit id="7"><source>Komm her! Stein ist gut.</source>
    <seg-source><mrk mtype="seg" mid="1">Komm her!</mrk> <mrk mtype="seg" mid="2">\
<mrk mtype="protected">Stein</mrk> ist gut.</mrk></seg-source>{|
    <target REVIEW><mrk mtype="seg" mid="1">Come here!</mrk> <mrk mtype="seg" mid="2">\
<mrk mtype="protected">Stein</mrk> is good.</mrk></target>}
  </trans-unit>
</body></file></xliff>
""".replace("REVIEW", REVIEW)
VERSION_2 = """\
<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="de"{| trgLang="en"}>
<x:file id="f"><x:unit id="1">
  <x:originalData><x:data id="d">Haus</x:data></x:originalData>
  <x:segment{| state="translated" subState="unmt:needs-review"}>
    <x:source>Der <x:pc id="1">König</x:pc> sah <x:ph id="2" dataRef="d"/>.</x:source>{|
    <x:target>The <x:pc id="1">king</x:pc> saw <x:ph id="2" dataRef="d"/>.</x:target>}
  </x:segment>
  <x:ignorable><x:source> </x:source></x:ignorable>
  <x:segment state="final"><x:source>Haus</x:source><x:target>Mansion</x:target></x:segment>
  <x:segment state="{initial|translated" subState="unmt:needs-review}">
    <x:source>Er sah <x:sm id="3" translate="no"/>Stein<x:em startRef="3"/></x:source>{|
    <x:target>He saw <x:sm id="3" translate="no"/>Stein<x:em startRef="3"/></x:target>}
  </x:segment>
</x:unit>
<x:unit id="2" translate="no"><x:segment><x:source>Haus</x:source></x:segment></x:unit>
</x:file></x:xliff>
"""


def xliff(content, attributes='source-language="de"'):
    unit = f'<trans-unit id="1"><source>{content}</source></trans-unit>'
    return f'<xliff version="1.2">\n<file {attributes}><body>{unit}</body></file></xliff>'


def inline_elements(parent):
    """Counts each element in a source or target, with its attributes and its ancestors there."""
    return Counter(
        (element.tag, str(element.attrib), len(list(element.iterancestors())))
        for element in parent.iterdescendants()
    )


class XliffTest(FormatTestCase):
    format = "xliff"

    @FormatTestCase.cases(version_1=VERSION_1, version_2=VERSION_2)
    def test_only_targets_are_added_and_a_second_pass_keeps_them(self, sample):
        self.assertOnlyWordsChange(sample)
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            again = scripted.unruly().translate_document(side(sample, 1), "en", "xliff")
        self.assertEqual(again, side(sample, 1))
        self.assertIn("already has a translation", logs.output[0])

    def test_a_sentence_is_translated_whole_across_tags_and_indented_lines(self):
        self.assertOneSentence(xliff('Er <g id="1">sah</g>\n  <bx id="2"/>der Haus<ex id="2"/>.'))

    @FormatTestCase.cases(latin_1="ISO-8859-1", utf_16="UTF-16")
    def test_bytes_are_read_as_declared_and_written_as_utf8(self, encoding):
        content = side(VERSION_1, 0).replace("ISO-8859-1", encoding).replace("&#246;", "ö")
        found = scripted.faithful().translate_document(content.encode(encoding), "en", "xliff")
        self.assertEqual(found.decode(), side(VERSION_1, 1).replace("&#246;", "ö"))

    @FormatTestCase.cases(
        other_target=(xliff("a", 'target-language="fr"'), 'line 2 has target-language="fr"'),
        other_source=(xliff("a", 'source-language="en"'), 'source-language="en"'),
        other_target_2=('<xliff version="2.0" srcLang="de" trgLang="fr"/>', 'trgLang="fr"'),
        other_xml=("<html/>", "<xliff>"),
        open_tag=(xliff("<g>"), "line 2 is not well-formed"),
        entity=(f'<!DOCTYPE xliff [<!ENTITY a "b">]>{xliff("&a;")}', "entity a"),
        outside_entity=(f'<!DOCTYPE xliff [<!ENTITY a SYSTEM "a.txt">]>{xliff("&a;")}', "entity a"),
        outside_definition=(f'<!DOCTYPE xliff SYSTEM "a.dtd">{xliff("&a;")}', "entity a"),
    )
    def test_a_malformed_file_or_another_language_is_refused(self, case):
        self.assertMalformed(*case)

    @settings(max_examples=60)
    @given(st.sampled_from([VERSION_1, VERSION_2]), st.data())
    def test_a_damaged_document_is_translated_or_refused(self, sample, data):
        self.assertSurvivesDamage(side(sample, 0), data)

    @settings(max_examples=80)
    @given(
        KINDS,
        st.recursive(
            soup(
                "&lt;i>", "&amp;", '"', "(", "]]&gt;", '<x id="1"/>', '<bx id="2"/>', '<ex id="2"/>'
            ),
            lambda inner: st.builds('{0} <g id="3">{1}</g>{2}'.format, inner, inner, inner),
            max_leaves=5,
        ),
    )
    def test_the_target_has_the_sources_tags_whatever_the_model_writes(self, kind, content):
        source = xliff(f"Er {content}")
        found = scripted.unruly(kind).translate_document(source, "en", "xliff")
        self.assertIn(f"<source>Er {content}</source>", found)
        [[original, target]] = etree.fromstring(found).iter("trans-unit")
        self.assertEqual(inline_elements(target), inline_elements(original))

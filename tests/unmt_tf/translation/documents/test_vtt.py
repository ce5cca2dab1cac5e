import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, side, soup

# `{source|translation}` marks all that may change.
VTT = """\
WEBVTT Der Haus
Language: {de|en}

STYLE
::cue(.haus)

NOTE Der Haus
ist gut

haus
00:01.000 --> 00:02.000 align:start
<v Der König>{Der|The} <00:01.500>{König|king} <c.haus>{ging|went}</c>

00:00:02.000 --> 00:00:03.000
<v Der König>{in der Haus|into the house}.
<v.haus Er>{Brot|Bread} &amp; {Stein|stone} &lt;3</v>
"""


def cues(*texts):
    """Returns a file with a cue for each text, and no pause between them."""
    return "WEBVTT\n" + "".join(
        f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{text}\n" for n, text in enumerate(texts)
    )


class VttTest(FormatTestCase):
    format = "vtt"

    def test_only_the_words_change_with_any_line_ends(self):
        self.assertOnlyWordsChange(VTT)

    def test_a_sentence_is_translated_whole_across_cues_and_timestamps(self):
        self.assertOneSentence(cues("<v A>Er <00:00.500><c>sah</c>", "<v A>der Haus."))

    def test_another_voice_starts_another_sentence(self):
        translator = scripted.faithful()
        self.translated(cues("<v A>Er sah", "<v B>der Haus."), translator)
        self.assertLen(translator.backend.batches[0], 2)

    def test_metadata_stays(self):
        self.assertTranslates(cues('{"haus": "Der Haus"}', "⟦Haus|House⟧"))

    def test_a_term_that_looks_like_markup_stays_text(self):
        found = self.translated(cues("Haus"), glossary={"Haus": "<i> & -->"})
        self.assertEqual(found, cues("&lt;i&gt; &amp; --&gt;"))

    @FormatTestCase.cases(no_times="Der Haus", bad_times="1 --> 2\nDer Haus")
    def test_a_block_that_is_not_a_cue_is_kept_with_a_warning(self, block):
        self.assertWarnsOf(f"{cues('⟦Haus|House⟧')}\n{block}\n", "line 6")

    def test_a_file_without_the_signature_is_refused(self):
        self.assertMalformed("00:01.000 --> 00:02.000\nHaus\n", "WEBVTT")

    @settings(max_examples=30)
    @given(st.data())
    def test_a_damaged_document_is_translated_or_refused(self, data):
        self.assertSurvivesDamage(side(VTT, 0), data)

    @settings(max_examples=60)
    @given(KINDS, st.lists(soup("\nder", "<i>der</i>", "<v A>", "<00:01.000>", "&lt;"), max_size=5))
    def test_times_and_voices_stay_in_their_cues(self, kind, contents):
        source = cues(*(f"Er {text}" for text in contents))
        found = self.translated(source, scripted.unruly(kind))
        landmarks = re.compile(r"\n\n.*-->.*\n(?=.)|\n\n|<[^i/][^<>]*>")
        self.assertEqual(landmarks.findall(found), landmarks.findall(source), found)

import srt
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, side, soup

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


class SrtTest(FormatTestCase):
    format = "srt"

    def test_only_the_words_change_with_any_line_ends(self):
        self.assertOnlyWordsChange(SRT)

    @settings(max_examples=30)
    @given(st.data())
    def test_a_damaged_document_is_translated_or_refused(self, data):
        self.assertSurvivesDamage(side(SRT, 0), data)

    def test_a_sentence_is_translated_whole_across_tags_and_lines(self):
        self.assertOneSentence("1\n00:00:01,000 --> 00:00:02,000\n<i>Er sah</i>\nder Haus.")

    @FormatTestCase.cases(
        lone_cr=(side(SRT, 0).replace("\n", "\r"), "CR"),
        times=(side(SRT, 0).replace("00:00:03.0 -->", "00:03 -->"), "line 7"),
        no_cue=("Der Haus\n", "line 1"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        self.assertMalformed(*case)

    @settings(max_examples=40)
    @given(KINDS, st.lists(soup("\n", "<i>der</i>", "-", "12"), max_size=4))
    def test_subtitles_keep_their_cues(self, kind, contents):
        times = "00:00:01,000 --> 00:00:02,000"
        source = "".join(f"{n}\n{times}\nEr {text}.\n\n" for n, text in enumerate(contents))
        found = scripted.unruly(kind).translate_document(source, "en", "srt")
        self.assertEqual([cue.index for cue in srt.parse(found)], list(range(len(contents))))
        self.assertEqual(found.count("\n\n"), source.count("\n\n"))

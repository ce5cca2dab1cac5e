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


def cues(*texts):
    """Returns a file with a cue for each text, and no pause between them."""
    return "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n\n" for n, text in enumerate(texts, 1)
    )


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
        stray_cr=(side(SRT, 0).replace("\n", "\r", 1), "CR"),
        no_cue=("Der Haus\n", "line 1"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        self.assertMalformed(*case)

    @FormatTestCase.cases(
        position=cues(r"{\an8}⟦Der König|The king⟧"),
        font=cues(r"⟦Der|The⟧ {\fnDer Haus}⟦König ging|king went⟧."),
        italics=cues(r"⟦Der|The⟧ {\i1}⟦König|king⟧{\i0} <b>⟦ging|went⟧</b>."),
        line_end=cues(r"⟦Der König ging|The king went⟧\N⟦in der Haus|into the house⟧."),
        negative_time="1\n-00:00:01,000 --> 00:00:02,000\n⟦Haus|House⟧\n\n" + cues("⟦Er|He⟧"),
        joined_files=cues("⟦Haus|House⟧.") + "\ufeff" + cues("⟦Brot|Bread⟧."),
        no_blank_line=cues("⟦Haus|House⟧.", "⟦Brot|Bread⟧.").replace("\n\n", "\n"),
        two_cues=cues(
            "<i>⟦Der König ging|The king went⟧</i>", "<i>⟦in der Haus|into the house⟧.</i>"
        ),
        dots=cues("⟦Der König ging|The king went⟧...", "...⟦in der Haus|into the house⟧."),
    )
    def test_tags_and_times_stay_in_place(self, sample):
        self.assertTranslates(sample)

    @FormatTestCase.cases(
        lower_case=cues("Er sah", "der Haus."),
        capital=cues("Er sah der", "Haus."),
        three=cues("<i>Er</i>", r"{\an8}sah der...", "...Haus."),
    )
    def test_a_sentence_is_translated_whole_across_cues(self, source):
        self.assertOneSentence(source)

    @FormatTestCase.cases(
        ended=cues("Er sah.", "Der Haus."),
        speakers=cues("Er sah", "- der Haus."),
        no_full_stop=cues("Er sah der König", "Der Haus."),
        rolling=cues("er sah", "er sah\nder Haus"),
        song=cues("Er sah", "Der Haus"),
        sound=cues("[Er sah]", "Der Haus."),
        pause=cues("Er sah") + cues("der Haus.").replace("00:00:", "00:01:"),
    )
    def test_cues_that_do_not_belong_together_stay_apart(self, source):
        translator = scripted.faithful()
        self.translated(source, translator)
        self.assertLen(translator.backend.batches[0], 2)

    def test_no_cue_is_emptied_by_a_short_translation(self):
        found = self.translated(cues("Der\nKönig", "ging."), glossary={"Der König ging": "Exit"})
        self.assertEqual(found, cues("Exit.", "…"))

    def test_a_script_without_spaces_is_shared_out_between_its_letters(self):
        found = self.translated(cues("Haus", "ging."), glossary={"Haus ging": "国王走了"})
        self.assertEqual(found, cues("国王", "走了."))

    def test_malformed_times_are_kept_with_a_warning(self):
        sample = cues("⟦Haus|House⟧.") + "2\n00:03 --> 00:04\n⟦Brot|Bread⟧\n"
        self.assertWarnsOf(sample, "line 6")

    @settings(max_examples=60)
    @given(KINDS, st.lists(soup("\n", "<i>der</i>", "<b>", r"{\an8}", "-", "12", "."), max_size=5))
    def test_subtitles_keep_their_cues_and_each_its_words(self, kind, contents):
        source = cues(*(f"Er {text}" for text in contents))
        found = self.translated(source, scripted.unruly(kind))
        before, after = list(srt.parse(source)), list(srt.parse(found))
        self.assertEqual([cue.start for cue in after], [cue.start for cue in before])
        self.assertTrue(all(cue.content.strip() for cue in after), found)
        for markup in ("\n\n", "<b>", "<i>", r"{\an8}"):
            self.assertEqual(found.count(markup), source.count(markup), found)
        for cue in after:
            self.assertEqual(cue.content.count("<i>"), cue.content.count("</i>"), found)

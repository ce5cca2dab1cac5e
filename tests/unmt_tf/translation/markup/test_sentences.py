"""A sentence is translated whole, and keeps its capital and its closing mark."""

import re

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from data_prep.common.direction import Direction
from data_prep.tokenization.conventions import Conventions
from data_prep.tokenization.tokens import GLUE
from tests.support import scripted
from tests.support.base import TestCase

EACH_KIND = TestCase.cases(**{kind: kind for kind in scripted.KINDS})
LEARNING_KINDS = TestCase.cases(plain="plain", prose="prose")
GERMAN = Conventions(["prof", "usw"], ["der", "er"], inverts_marks=False)
SPANISH = Conventions(["etc"], ["el"], inverts_marks=True)


class SentenceCase(TestCase):
    def check(self, translator, examples, to="en"):
        found = translator.translate(list(examples), to)
        self.assertEqual(dict(zip(examples, found, strict=True)), examples)

    def segment_count(self, translator, line):
        return len(translator.translate_in_detail([line], Direction.into(1))[0].segments)


class AbbreviationsTest(SentenceCase):
    @EACH_KIND
    def test_without_learned_data_its_shape_or_the_next_word_shows_an_abbreviation(self, kind):
        examples = {
            "Der U.S. König sah Brot.": "The U.S. king saw bread.",
            "Er sah Männer, z. B. Stein, und ging.": "He saw men, z. B. stone, and went.",
            "Er sah J. R. Quax in der Haus.": "He saw J. R. Quax into the house.",
            "Er sah Gut. 5 nicht.": "He saw Gut. 5 not.",
            "Er sah circa. der Haus.": "He saw circa. the house.",
            "Er sah Nr. 5 und Abb. 3 nicht.": "He saw Nr. 5 and Abb. 3 not.",
        }
        self.check(scripted.faithful(kind), examples)
        for line in examples:
            self.assertEqual(self.segment_count(scripted.faithful(kind), line), 1, line)

    @EACH_KIND
    def test_an_abbreviation_can_also_end_its_sentence(self, kind):
        line = "Er ging in der U.S. Der König sah der U.S."
        self.check(scripted.faithful(kind), {line: "He went into the U.S. The king saw the U.S."})
        self.assertEqual(self.segment_count(scripted.faithful(kind), line), 2)

    @LEARNING_KINDS
    def test_a_learned_abbreviation_ends_no_sentence_and_can_be_translated(self, kind):
        words = {"usw": "etc", "prof": "stone"}
        translator = scripted.with_habits(kind, "es", words, [GERMAN, SPANISH])
        line = "Der Prof. König sah Brot usw. und ging."
        self.check(translator, {line: "The Prof. king saw bread etc. and went."}, "es")
        self.assertEqual(self.segment_count(translator, line), 1)
        self.assertEqual(self.segment_count(scripted.faithful(kind), line), 2)


class MarksAndCapitalsTest(SentenceCase):
    @EACH_KIND
    def test_each_sentence_has_its_own_mark_and_capital_whatever_the_model_writes(self, kind):
        words = st.lists(st.sampled_from(["ging", "König", "gut,", "sah", "Haus"]), max_size=30)
        marks = st.sampled_from([".", "?", "!", "?!", "…"])

        @settings(max_examples=40)
        @given(st.lists(st.tuples(words, marks), min_size=1, max_size=4))
        def check(sentences):
            line = " ".join(" ".join(["Er", *words, "her"]) + mark for words, mark in sentences)
            [found] = scripted.unruly(kind).translate([line], "en")
            # A stop after what looks like an abbreviation may also stand inside a sentence.
            inner_stop = r"(?i)\b(\w|[^\Waeiouy]{2,4}) ?\.(?!\.)"
            assume(not re.search(inner_stop, found))
            found = found.replace("...", "…")  # Moses rewrites an ellipsis.
            self.assertEqual(re.findall("[.?!…]+", found), [mark for _, mark in sentences])
            self.assertNotRegex(found, r"(^|[.?!…] )[a-z]")

        check()

    @EACH_KIND
    def test_a_short_sentence_is_not_joined_to_the_next(self, kind):
        stop = "." if kind == "moses" else f"{GLUE}."
        examples = {
            "Ging er? Der König ist her.": "Went he? The king is here.",
            "Komm! Er ging... Gut.": "Come! He went... Good.",
            "„Komm her!“ sagte er.": "„Come here!“ said he.",
            "er ging! der König sah.": "he went! the king saw.",
        }
        only_stops = scripted.faithful(kind, lambda words: [*filter(is_alphabetic, words), stop])
        self.check(only_stops, examples)

    @LEARNING_KINDS
    def test_a_footnote_stays_after_the_closing_mark(self, kind):
        reverses = scripted.faithful(kind, lambda words: words[::-1])
        self.check(reverses, {"Er ging.[^1] Der König sah.[^2]": "Went he.[^1] Saw king the.[^2]"})

    @EACH_KIND
    def test_a_footnote_follows_its_word_and_is_not_read(self, kind):
        reverses = scripted.faithful(kind, lambda words: words[::-1])
        self.check(reverses, {"Der König[^1] sah Brot™": "Bread™ saw king[^1] the"})
        self.assertLen(reverses.backend.batches[0][0], 4)

    @EACH_KIND
    def test_a_label_is_read_without_its_colon_and_gains_no_words(self, kind):
        pads = scripted.faithful(kind, lambda words: ["the", *words, "is", "good"])
        self.check(pads, {"Stein:": "Stone:"})

    @EACH_KIND
    def test_quoted_speech_is_a_sentence_of_its_own(self, kind):
        line = 'Der König sagte, "Er ging in der Haus."'
        self.check(scripted.faithful(kind), {line: 'The king said, "He went into the house."'})
        self.assertEqual(self.segment_count(scripted.faithful(kind), line), 2)

    @EACH_KIND
    def test_quotation_marks_end_no_sentence_and_add_no_capital(self, kind):
        line = "der «König» ging"
        self.check(scripted.faithful(kind), {line: "the «king» went"})
        self.assertEqual(self.segment_count(scripted.faithful(kind), line), 1)

    @LEARNING_KINDS
    def test_inverted_marks_follow_the_habit_of_the_target(self, kind):
        translator = scripted.with_habits(kind, "es", conventions=[GERMAN, SPANISH])
        examples = {
            "Ging er? Komm her! Gut.": "¿Went he? ¡Come here! Good.",
            "Er sagte: Ist er gut?": "He said: ¿Is he good?",
            "Er sagte, „Ist er gut?“": "He said, „¿Is he good?“",
            "Er sah (ist er gut?)": "He saw (¿is he good?)",
            "Ging er?!": "¡¿Went he?!",
        }
        self.check(translator, examples, "es")
        self.check(translator, {"¿Went he? Good, ¡come!": "Ging er? Gut, komm!"}, "de")

    def test_a_closing_mark_is_written_in_the_script_of_the_target(self):
        words = {f"{GLUE}?": f"{GLUE}؟", f"{GLUE}.": f"{GLUE}।"}
        translator = scripted.with_habits(words=words)
        translator.backend.rewrite = lambda words: list(filter(is_alphabetic, words))
        self.check(translator, {"Ging er? Er ging.": "Went he؟ He went।"})
        self.check(translator, {"Went he؟ He went।": "Ging er? Er ging."}, "de")

    def test_turkic_capitals_are_known_by_the_label_or_by_the_text(self):
        examples = {"Gut ist er.": "İyi is he.", "ER IST GUT": "HE İS İYİ"}
        self.check(scripted.with_habits(target="tr", words={"gut": "iyi"}), examples, "tr")
        dotless = {"gut": "iyi", "licht": "ışık", "warm": "ılık", "frau": "kadın"}
        translator = scripted.with_habits(target="xx", words=dotless)
        self.check(translator, examples | {"Licht.": "Işık."}, "xx")
        self.check(translator, {"İyi. Işık.": "Gut. Licht."}, "de")
        self.check(scripted.with_habits(words={"gut": "iyi"}), {"Gut.": "Iyi."})


def is_alphabetic(token):
    return isinstance(token, str) and token.isalpha()

"""A glossary's terms in translations."""

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.common.lines import Encoding
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.markup.glossary import load_two_way_glossary


class GlossaryTest(TestCase):
    @TestCase.cases(**{kind: kind for kind in scripted.KINDS})
    def test_terms_win_over_known_words_but_not_over_addresses(self, kind):
        terms = {
            "könig": "monarch",
            "Stein": None,
            "Haus": "hall",
            "gut Haus": "iHome",
            "C++": "Go",
        }
        examples = {
            "König sah der König.": "Monarch saw the monarch.",
            "Er sah Stein und stein.": "He saw Stein and stone.",
            "gut Haus ist Haus": "iHome is hall",
            "DER <b>HAUS</b> IST GUT": "THE <b>HALL</b> IS GOOD",
            "Haus in /usr/Haus und C++.": "Hall into /usr/Haus and Go.",
            "Hausen": "Hausen",
        }
        found = scripted.faithful(kind).translate(list(examples), "en", glossary=terms)
        self.assertEqual(found, list(examples.values()))

    @settings(max_examples=50)
    @given(
        st.sampled_from(scripted.KINDS),
        st.lists(st.sampled_from(["der", "König", "Peter Stein", "ging.", "7"]), max_size=40),
    )
    def test_each_term_comes_out_once_whatever_the_model_writes(self, kind, words):
        terms = {"König": "Zar", "Peter Stein": None}
        [found] = scripted.unruly(kind).translate([" ".join(words)], "en", glossary=terms)
        self.assertEqual(found.count("Zar"), words.count("König"))
        self.assertEqual(found.count("Peter Stein"), words.count("Peter Stein"))

    def test_a_header_with_the_languages_lets_one_file_serve_both_directions(self):
        path, translator = self.file("g.csv", "en,de\nking,Zar\nstone\n"), scripted.faithful()
        self.assertEqual(translator.translate(["the king"], "de", glossary=path), ["der Zar"])
        self.assertEqual(translator.translate(["der Zar"], "en", glossary=path), ["the king"])
        self.assertEqual(translator.translate(["the stone"], "de", glossary=path), ["der stone"])

    def test_a_name_alone_in_a_text_file_is_not_read_as_a_word_and_its_translation(self):
        translator = scripted.faithful()
        with self.assertRefused("line 1", "Peter Stein", ".tsv"):
            translator.translate(["Peter"], "en", glossary=self.file("g.txt", "Peter Stein\n"))
        path = self.file("g.tsv", "Peter Stein\n")
        found = translator.translate(["Peter sah Peter Stein"], "en", glossary=path)
        self.assertEqual(found, ["Peter saw Peter Stein"])


class TwoWayGlossaryTest(TestCase):
    def translations(self, content, text, *encoding):
        """Returns the translations that are found in the text, from German and from English."""
        glossaries = load_two_way_glossary(self.file("g.csv", content), ["de", "en"], *encoding)
        return [[match.translation for match in glossary.find(text)] for glossary in glossaries]

    def test_translations_without_their_languages_are_refused(self):
        for content in ("Gift,poison", "source,target\nGift,poison"):
            with self.assertRefused("g.csv", "which column is de"):
                self.translations(content, "Gift")

    def test_a_term_applies_only_in_its_own_direction(self):
        self.assertEqual(self.translations("German,English\nGift,poison", "Gift"), [["poison"], []])

    def test_terms_to_keep_need_no_header(self):
        self.assertEqual(self.translations("Peter Stein", "Peter Stein"), [["Peter Stein"]] * 2)

    def test_the_file_has_its_own_encoding(self):
        content = "de,en\nKönig,monarch".encode("cp1252")
        with self.assertRefused("line 2", "save it as UTF-8"):
            self.translations(content, "König")
        self.assertEqual(self.translations(content, "König", Encoding("cp1252")), [["monarch"], []])

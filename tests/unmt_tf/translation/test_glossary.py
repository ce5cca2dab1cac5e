from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.corpora.word_pairs import read_word_pairs
from tests.support import scripted
from tests.support.base import TestCase

PAIRS = [("König", "monarch"), ("Peter Stein", ""), ("Haus, klein", 'a "hut"')]


class WordPairsTest(TestCase):
    def read(self, name, content):
        pairs, columns = read_word_pairs(self.file(name, content), ["de", "en"])
        return [pair[:2] for pair in pairs], columns

    @TestCase.cases(
        csv=("g.csv", 'König,monarch\nPeter Stein\n"Haus, klein","a ""hut"""'),
        excel=(
            "g.CSV",
            '\ufeffKönig;monarch;\r\n;;\r\nPeter Stein;;\r\nHaus, klein;"a ""hut""";\r\n',
        ),
        margin_and_tab=("g.csv", ',König,monarch\n,Peter\tStein\n,"Haus, klein","a ""hut"""'),
        named_separator=("g.csv", 'sep=|\nKönig|monarch\nPeter Stein\nHaus, klein|a "hut"'),
        tsv=("g.txt", 'Ko\u0308nig \t monarch\n\nPeter\xa0Stein\nHaus, klein\ta "hut"\n'),
        title_header_and_notes=(
            "g.tsv",
            'Terms\n\nSource\tTarget\tNote\nKönig\tmonarch\told\nPeter Stein\nHaus, klein\ta "hut"',
        ),
    )
    def test_files_as_they_are_saved_give_the_same_pairs(self, case):
        self.assertEqual(self.read(*case), (PAIRS, None))

    def test_a_header_gives_the_languages_and_a_word_may_have_several_translations(self):
        pairs = [("king", "König"), ("king", "Herr"), ("Tom", "")]
        found = self.read("g.txt", "EN de\nking König\nking Herr\nTom")
        self.assertEqual(found, (pairs, ("en", "de")))
        self.assertEqual(self.read("g.csv", "king,König,Herr\nTom,,"), (pairs, None))

    @TestCase.cases(
        phrase=("g.txt", "a b\nNew York City", "line 2 has 3 words"),
        commas=("g.txt", "a,b", "name the file .csv"),
        misnamed=("g.tsv", "a;b", "name the file .csv"),
        open_quote=("g.csv", 'a,b\n"c,d\ne,f\n', "line 2 has a stray quotation mark"),
        no_source=("g.csv", "a,b\n,c", "line 2 has nothing"),
        only_a_header=("g.csv", "de,en\n", "no words"),
        latin_1=("g.csv", "König,king".encode("latin-1"), "--encoding"),
    )
    def test_what_is_unclear_is_refused(self, case):
        with self.assertRefused(case[0], case[2]):
            self.read(*case[:2])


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

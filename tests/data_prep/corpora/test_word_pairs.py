"""The one reader of glossaries and dictionaries."""

from data_prep.corpora.word_pairs import read_translations, read_word_pairs
from tests.support.base import TestCase

PAIRS = [("König", "monarch"), ("Peter Stein", ""), ("Haus, klein", 'a "hut"')]


class ReaderCase(TestCase):
    def read(self, name, content, languages=("de", "en")):
        pairs, columns = read_word_pairs(self.file(name, content), languages, is_glossary=True)
        return [pair[:2] for pair in pairs], columns

    def translations(self, name, content, languages=("de", "en")):
        return read_translations(self.file(name, content), languages)


class FormatTest(ReaderCase):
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

    @TestCase.cases(
        semicolon=("König;monarch, ruler", "monarch, ruler"),
        comma=("König,monarch; ruler", "monarch; ruler"),
        by_header=("de;en\nKönig;monarch,ruler", "monarch,ruler"),
    )
    def test_punctuation_in_a_cell_is_not_taken_for_the_delimiter(self, case):
        self.assertEqual(self.translations("g.csv", case[0]), [("König", case[1])])

    def test_a_first_row_of_two_nouns_is_an_entry(self):
        pairs, _ = self.read("g.csv", "Haus,House\nKönig,King")
        self.assertEqual(pairs, [("Haus", "House"), ("König", "King")])

    def test_a_word_may_have_several_translations_on_several_lines(self):
        found = self.read("g.txt", "EN de\nking König\nking Herr\nTom")
        self.assertEqual(found, ([("king", "König"), ("king", "Herr"), ("Tom", "")], ("en", "de")))

    def test_two_words_are_always_a_pair_in_a_dictionary(self):
        pairs = [("Mailand", "Milan"), ("haus", "house")]
        for content in ("Mailand Milan\nhaus house", "Mailand Milan\nhaus\thouse"):
            self.assertEqual(self.translations("d.txt", content), pairs)

    def test_a_pair_with_capitals_needs_no_header_if_it_cannot_be_one(self):
        for content in ("Mailand,Milan", "Tom,Tom\nMailand,Milan", "Haus,house\nMailand,Milan"):
            self.assertEqual(self.read("g.csv", content)[0][-1], ("Mailand", "Milan"))

    def test_a_comment_among_tabs_is_not_a_dictionary_entry(self):
        self.assertEqual(self.translations("d.txt", "# nouns\nhaus\thouse"), [("haus", "house")])


class HeaderTest(ReaderCase):
    @TestCase.cases(
        third_language="de,fr,en\nKönig,roi,king",
        numbered="id,de,en\n1,König,king",
        english_names="German,English\nKönig,king",
        own_names="English,Deutsch\nking,König",
        german_names="Nr.;Englisch;Deutsch;Kommentar\n1;king;König;alt",
        french_names="Anglais,Allemand\nking,König",
        spanish_names="n.º,inglés (EE. UU.),alemán\n1,king,König",
        chinese_names="英语,德语\nking,König",
        regional_codes="en-US,de-DE\nking,König",
        locale_codes="EN_gb,de_DE\nking,König",
        three_letter_codes="eng,deu\nking,König",
        names_with_regions="English (United States),German (Germany)\nking,König",
        prefixed="term_en,term_de\nking,König",
        comment_in_a_language="comment (de),en,de\nalt,king,König",
        plain_code_before_regional="de-CH,en,de\nChünig,king,König",
        roles="id,target,source,note\n1,king,König,old",
        role_and_language="Term,German\nking,König",
        title="My terms,,\n,,\nid,en,de\n1,king,König",
        repeated="de,en\nKönig,king\nde,en",
    )
    def test_columns_are_found_by_their_headings(self, content):
        self.assertEqual(self.translations("g.csv", content), [("König", "king")])

    @TestCase.cases(
        not_languages=(("casual", "formal"), "Formal,Casual\nb,a"),
        two_regions=(("pt_BR", "pt_PT"), "pt-PT,pt-BR\nb,a"),
        label_with_region=(("en", "pt_BR"), "pt-PT,Portuguese,en\nc,b,a"),
        small_languages=(("dsb", "hsb"), "Upper Sorbian,dolnoserbšćina\nb,a"),
    )
    def test_any_labels_are_found(self, case):
        self.assertEqual(self.translations("g.csv", case[1], case[0]), [("a", "b")])

    def test_a_comment_is_never_a_translation(self):
        found = self.read("g.csv", "id,de,en,comment\nA1,Peter Stein,,a name\nA2,,,to do")
        self.assertEqual(found, ([("Peter Stein", "")], ("de", "en")))

    def test_a_term_may_stand_alone_in_either_language(self):
        pairs, _ = self.read("g.csv", "en,de\nTom,\n,Peter Stein")
        self.assertEqual(pairs, [("Tom", ""), ("Peter Stein", "")])

    def test_a_row_for_another_pair_of_languages_is_skipped(self):
        pairs, _ = self.read("g.csv", "de,fr,en\nKönig,roi,\n,pain,bread\nHaus,,house\nTom,,")
        self.assertEqual(pairs, [("Haus", "house"), ("Tom", "")])

    def test_a_language_code_inside_a_phrase_does_not_make_a_header(self):
        found = self.translations("g.csv", "Tour de France,en route")
        self.assertEqual(found, [("Tour de France", "en route")])


class RefusalTest(ReaderCase):
    @TestCase.cases(
        phrase=("g.txt", "a b\nNew York City", "line 2 has 3 words"),
        name_or_pair=("g.txt", "König king\nPeter Stein", "line 2 could be the name"),
        name_with_a_particle=("g.txt", "van Gogh", "line 1 could be the name"),
        comment=("g.txt", "# names\nTom", "line 1 could be a comment"),
        header_in_a_comment=("g.txt", "// en de\nking König", "could be a comment"),
        comment_column=("g.csv", "name,comment\nTom,a name", "looks like a header"),
        others_in_french=("g.csv", "russe,espagnol\nцарь,rey", "no column for de or en"),
        commas=("g.txt", "a,b", "name the file .csv"),
        misnamed=("g.tsv", "a;b", "name the file .csv"),
        two_delimiters=("g.csv", "König;monarch,ruler", "commas or by semicolons"),
        open_quote=("g.csv", 'a,b\n"c,d\ne,f\n', "line 2 has a stray quotation mark"),
        no_source=("g.csv", "a,b\n,c", "line 2 has nothing"),
        empty=("g.csv", "", "no words"),
        only_a_header=("g.csv", "de,en\n", "no words"),
        latin_1=("g.csv", "König,king".encode("latin-1"), "save it as UTF-8"),
        utf_16=("g.txt", "König\tking".encode("utf-16"), "is utf-16"),
        unnamed_comment=("g.csv", "König,king\nPeter Stein,,a name", "line 2 has more than two"),
        unnamed_numbers=("g.csv", "1,König\n2,Haus", "only numbers in column 1"),
        unquoted_comma=("g.csv", "de,en\nHaus, klein,hut", "more columns than the header"),
        missing_language=("g.csv", "de,fr\nKönig,roi", "no column for en"),
        other_languages=("g.csv", "French,Spanish\nroi,rey", "no column for de or en"),
        only_comments=("g.csv", "term,comment\nKönig,old", "looks like a header"),
        two_regions=("g.csv", "de,en-US,en-GB\na,b,c", "several columns for en"),
        late_header=("g.csv", "König,king\nen,de\nhouse,Haus", "put the header first"),
        swapped_header=("g.csv", "de,en\nKönig,king\nen,de\nhouse,Haus", "line 3 is a second"),
    )
    def test_what_is_unclear_is_refused(self, case):
        with self.assertRefused(case[0], case[2]):
            self.read(*case[:2])

    def test_row_numbers_are_not_taken_for_indonesian(self):
        with self.assertRefused("only numbers"):
            self.read("g.csv", "id,en\n1,king\n2,house", ("en", "id"))
        with self.assertRefused("several columns for id"):
            self.read("g.csv", "ID,Indonesian,English\n1,raja,king", ("en", "id"))

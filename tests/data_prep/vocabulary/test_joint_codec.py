"""One vocabulary of words or subwords for both languages, as in the papers."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.tokenizers import Moses
from data_prep.tokenization.tokens import tokenize
from data_prep.vocabulary.joint_codec import JointCodec, JointVocabulary, Preprocessing
from data_prep.vocabulary.placeholders import fill_placeholders
from data_prep.vocabulary.subwords import Merges, SentencePieces, Splitter
from data_prep.vocabulary.symbols import FIRST_SUBWORD, NUMBER, UNKNOWN, URL
from tests.support import strategies
from tests.support.base import TestCase

COUNTS = [
    Counter({"Haus": 9, "Hausboot": 5, "für": 7, "Hand": 4, ".": 20}),
    Counter({"house": 9, "boot": 3, "for": 8, "hand": 4, ".": 20}),
]
WORDS = list(COUNTS[0] + COUNTS[1])
MERGES = Merges(b"a u 9\nH au 8\nHau s</w> 7\no o 6\nb oo 5\nboo t</w> 4\nu s</w> 1\n")
SPLITTERS = {
    "words": Splitter(),
    "learned": SentencePieces.learn(COUNTS[0] + COUNTS[1], 30),
    "merges": MERGES,
}


def codecs(splitter, size=99, allowed=None):
    vocabulary, ranges = JointVocabulary.from_counts(COUNTS, splitter, size, allowed)
    return [JointCodec([], Casing({}, []), vocabulary, ids, Preprocessing()) for ids in ranges]


class VocabularyTest(TestCase):
    def test_merges_apply_the_best_first_and_mark_the_end_of_the_word(self):
        self.assertEqual(MERGES.split("Haus"), ["Haus "])
        self.assertEqual(MERGES.split("Hausboot"), ["Hau", "s", "boot "])
        self.assertEqual(MERGES.split("aus"), ["au", "s "])

    def test_words_share_an_id_if_both_languages_have_them_and_rare_ones_are_copied(self):
        first, second = codecs(Splitter(), size=5)
        self.assertEqual(first.encode_token("."), second.encode_token("."))
        self.assertEqual(first.encode(WORDS)[1], ["Hausboot", "Hand", *WORDS[5:]])
        self.assertEqual(second.encode(WORDS)[1], [*WORDS[:4], "boot", "hand"])

    @TestCase.cases(any_use=(0, "abc", "abc"), tenth=(0.1, "ab", "abc"), third=(0.33, "ab", "bc"))
    def test_a_language_has_the_words_of_which_it_has_a_share(self, case):
        min_share, *expected = case
        # The second text is ten times as long. The first has 75%, 44% and 3% of the frequencies.
        counts = [Counter(a=60, b=39, c=1), Counter(a=200, b=500, c=300)]
        vocabulary, ranges = JointVocabulary.from_counts(counts, Splitter(), 9, min_share=min_share)
        found = [{vocabulary.subwords[n - FIRST_SUBWORD].strip() for n in ids} for ids in ranges]
        self.assertEqual(found, list(map(set, expected)))

    def test_unshared_words_have_an_id_in_each_language(self):
        vocabulary, ranges = JointVocabulary.unshared(COUNTS, 3)
        self.assertEqual("|".join(vocabulary.subwords), " . | Haus | für | . | house | for ")
        self.assertEqual(ranges, [range(13, 16), range(16, 19)])

    def test_only_a_checkpoints_subwords_that_the_text_uses_are_kept(self):
        first, _ = codecs(MERGES, allowed={"Haus ", "boot ", "unused "})
        self.assertEqual(first.subwords, ["Haus ", "boot "])

    @TestCase.cases(**SPLITTERS)
    def test_decoding_undoes_encoding_also_after_saving(self, splitter):
        moses, saved = Moses("de"), codecs(splitter)[0]
        saved.save(self.folder, "de")
        codec = JointCodec.load(self.folder, "de")
        self.assertEmpty(codec.encode(COUNTS[0])[1])

        @given(strategies.lines(WORDS), st.lists(st.integers(0, 60)))
        def check(line, any_ids):
            tokens = moses.tokenize(normalise(line))
            ids, copied = codec.encode(tokens)
            self.assertEqual((ids, copied), saved.encode(tokens))
            self.assertEqual(fill_placeholders(codec.decode(ids), ids, copied), tokens)
            self.assertNotRegex(" ".join(fill_placeholders(codec.decode(any_ids), [], [])), "[▁<@]")

        check()


class CategoriesTest(TestCase):
    def setUp(self):
        super().setUp()
        counts = [Counter(["haus", "kramer", "12", "21"])] * 2
        vocabulary, ids = JointVocabulary.from_counts(counts, Merges(b""), 30)
        rules = Preprocessing(lower=True, categories=True, copy_names=True)
        JointCodec(["haus"], Casing({}, []), vocabulary, ids[0], rules).save(self.folder, "de")
        self.codec = JointCodec.load(self.folder, "de")

    def test_each_kind_has_one_id_even_where_subwords_could_encode_it(self):
        ids, copied = self.codec.encode(tokenize("Haus 12 Kramer www.a.de/1 kramer 21 ж"))
        expected = ["haus", NUMBER, UNKNOWN, URL, "kramer", NUMBER, UNKNOWN]
        self.assertEqual(self.codec.decode(ids), expected)
        filled = fill_placeholders([URL, NUMBER, UNKNOWN, UNKNOWN, NUMBER], ids, copied)
        self.assertEqual(filled, ["www.a.de/1", "12", "Kramer", "ж", "21"])

    @given(strategies.lines(["Haus", "Kramer"]), st.lists(st.integers(0, 20), max_size=30))
    def test_each_copied_token_comes_out_once_whatever_the_model_writes(self, line, output):
        ids, copied = self.codec.encode(tokenize(normalise(line)))
        decoded = self.codec.decode(output)
        words = [token for token in decoded if isinstance(token, str)]
        self.assertCountEqual(fill_placeholders(decoded, ids, copied), words + copied)

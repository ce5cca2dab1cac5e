from unittest import mock

import numpy as np
from scipy import sparse

from data_prep.common.lines import UTF8
from data_prep.lexicon import similarity
from data_prep.lexicon.precision import precision_at_1, read_dictionary
from data_prep.lexicon.similarity import csls, nearest_by_csls, unit
from data_prep.lexicon.vecmap import identical_strings, vecmap
from data_prep.tokenization.tokenizers import Moses, Tokenizer
from tests.support.base import TestCase


def rotated_and_shuffled(noise, words=200, width=16):
    """Two languages' vectors, and each word's translation."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(12, width))
    x = centres[rng.zipf(1.3, words) % 12] + rng.normal(size=(words, width)) * 0.7
    order, rotation = rng.permutation(words), np.linalg.qr(rng.normal(size=(width, width)))[0]
    z = (x + noise * rng.normal(size=x.shape))[order] @ rotation
    return x.astype(np.float32), z.astype(np.float32), np.argsort(order)


class VecMapTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(similarity, "_BLOCK", 1))  # 64 rows at a time

    def test_a_rotation_and_a_shuffle_are_recovered_without_any_pair(self):
        x, z, truth = rotated_and_shuffled(noise=0.05)
        self.assertLess(np.mean(nearest_by_csls(x, z)[0] == truth), 0.05)
        self.assertAllEqual(nearest_by_csls(*vecmap(x, z, size=200))[0], truth)

    def test_identical_strings_start_it_and_words_past_the_dictionary_are_mapped_too(self):
        x, z, truth = rotated_and_shuffled(noise=0.1)
        first, second = ([f"{side}{n}" for n in range(200)] for side in "xz")
        for row in range(0, 200, 10):
            second[truth[row]] = first[row]
        seed = identical_strings(first, second)
        self.assertAllEqual(seed, [range(0, 200, 10), truth[::10]])
        self.assertGreater(np.mean(nearest_by_csls(*vecmap(x, z, 180, seed))[0] == truth), 0.95)
        with self.assertRefused("no word in common", "lexicon.method"):
            identical_strings(["a"], ["b"])

    def test_a_bonus_keeps_given_pairs_from_drifting_away(self):
        x, z = np.random.default_rng(0).normal(size=(2, 200, 48)).astype(np.float32)
        given = similarity.Dictionary(np.arange(0, 200, 10), np.arange(199, 0, -10))
        bonus = sparse.csr_array((np.full(20, 0.3), given), (200, 200))

        def share_kept(bonus):
            best, _ = nearest_by_csls(*vecmap(x, z, 200, given, bonus))
            return np.mean(best[given.rows] == given.columns)

        self.assertGreater(share_kept(bonus), share_kept(None) + 0.4)

    def test_fewer_words_than_dimensions_stay_finite(self):
        x, z, _ = rotated_and_shuffled(noise=0, words=10)
        self.assertTrue(np.isfinite(vecmap(x, z, size=10)).all())

    def test_csls_in_blocks_equals_csls_of_the_whole(self):
        x, z, _ = rotated_and_shuffled(noise=1)
        whole = csls(unit(x) @ unit(z).T)
        self.assertAllClose(nearest_by_csls(x, z), [whole.argmax(1), whole.max(1)], atol=1e-5)


class PrecisionTest(TestCase):
    def score(self, text, lexicon, source=None):
        dictionary, plain = read_dictionary(self.file("d.txt", text), UTF8), Tokenizer("en")
        return precision_at_1(lexicon, dictionary, {"a", "b", "c"}, (source or plain, plain))

    @TestCase.cases(
        spaces="x a\nx b\ny a\nz absent\nw a\n",
        windows_tabs="\ufeffX\ta\r\nx\tB\r\n\r\ny\ta \r\nz\tabsent\r\nnew york\ta",
    )
    def test_a_word_counts_if_it_could_be_found_and_any_translation_is_right(self, text):
        score = self.score(text, {"x": "b", "y": "c", "z": "a", "v": "a"})
        self.assertEqual((score.precision_at_1, score.words), (0.5, 2))

    def test_a_dictionary_loses_the_diacritics_that_the_model_lost(self):
        self.assertEqual(self.score("țară a", {"tara": "a"}, Moses("ro")).precision_at_1, 1)

    def test_a_dictionary_of_the_other_direction_is_named(self):
        with self.assertRefused("other way round"):
            self.score("a x\n", {"x": "a"})

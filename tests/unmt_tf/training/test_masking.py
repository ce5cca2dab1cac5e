import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.vocabulary.symbols import BLANK, EOS
from tests.support.base import TestCase, compose
from unmt_tf.training.data.masking import Masking, PackedText

# An even id opens a word of two subwords.
WORD_BOUNDARIES = np.array([(id_ < 20 or id_ % 2 == 0, id_ < 20) for id_ in range(50_000)])
SENTENCE = np.r_[20:59, EOS]


def masking(recipe):
    return Masking(compose(recipe, "paper").pretraining, WORD_BOUNDARIES)


def draws(recipe, ids=SENTENCE, count=2000):
    masker, rng = masking(recipe), np.random.default_rng(0)
    return [masker.mask(ids, rng) for _ in range(count)]


class MaskingTest(TestCase):
    @TestCase.cases(xlm=("xlm", 0.15), mass=("mass", 0.5))
    def test_the_share_of_chosen_tokens_and_what_becomes_of_them(self, case):
        sources, chosen = map(np.array, zip(*draws(case[0]), strict=True))
        self.assertEqual(chosen.shape[1], case[1] * len(SENTENCE))
        shown = np.take_along_axis(sources, chosen, axis=1)
        shares = [np.mean(shown == BLANK), np.mean(shown == SENTENCE[chosen])]
        self.assertAllClose(shares, [0.8, 0.1], atol=0.01)
        np.put_along_axis(sources, chosen, SENTENCE[chosen], axis=1)
        self.assertTrue((sources == SENTENCE).all())

    def test_xlm_chooses_every_position_alike(self):
        counts = np.bincount(np.concatenate([chosen for _, chosen in draws("xlm")]))
        self.assertAllClose(counts / 2000, [0.15] * 40, atol=0.03)

    def test_mass_hides_one_span_and_prefers_both_ends(self):
        chosen = np.array([row.positions for row in draws("mass")])
        self.assertTrue((np.diff(chosen) == 1).all())
        expected = np.r_[0.2, np.zeros(19), 0.2] + 0.6 / 21
        self.assertAllClose(np.bincount(chosen[:, 0]) / 2000, expected, atol=0.025)
        self.assertEmpty(draws("mass", SENTENCE[-3:], 1)[0][1])

    def test_mbart_spends_35_percent_of_the_words_on_poisson_spans(self):
        rng, words = np.random.default_rng(0), 100_000
        hidden, is_masked = map(np.array, masking("mbart").spans(words, rng))
        self.assertNear(0.35 * words / is_masked.sum(), 3.5, 0.06)
        self.assertNear(hidden.mean(), 1 - np.exp(-0.35), 0.015)  # Spans overlap, as in fairseq.
        self.assertNear(np.mean(~hidden[is_masked]), np.exp(-3.5) * (1 - hidden.mean()), 0.005)

    def test_mbart_hides_whole_words_shuffles_sentences_and_predicts_everything(self):
        ids, openers = np.r_[20:40, EOS, 40:60, EOS, 60:80, EOS], set()
        for source, chosen in draws("mbart", ids, 200):
            self.assertAllEqual(chosen, range(len(ids)))
            self.assertEqual(source[-1], EOS)
            self.assertLess(len(source), len(ids))
            words = source[np.isin(source, range(20, 80))]
            if len(words) % 2 == 0:  # Otherwise a random subword stands for a mask.
                self.assertAllEqual(words[1::2], words[::2] + 1)
            openers.add(source[0])
        self.assertContainsSubset([20, 40, 60, BLANK], openers)


class PackingTest(TestCase):
    @given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(4, 20))
    def test_rows_hold_the_running_text_in_order(self, lengths, window):
        lines = [[20 + number] * length for number, length in enumerate(lengths)]
        write_sentences(self.folder / "text", lines)
        text = [token for line in lines for token in [*line, EOS]]

        def rows(whole):
            packed = PackedText(Sentences(self.folder / "text"), window, whole)
            found = [packed[index].tolist() for index in range(len(packed.lengths()))]
            self.assertAllEqual(packed.lengths(), list(map(len, found)))
            return found

        size = min(window, len(text))
        self.assertEqual(rows(False), [text[i * size :][:size] for i in range(len(text) // size)])
        self.assertEqual([token for row in rows(True) for token in [*row, EOS]], text)
        self.assertTrue(all(len(row) < window or EOS not in row for row in rows(True)))

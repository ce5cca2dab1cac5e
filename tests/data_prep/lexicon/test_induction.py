import numpy as np

from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.lexicon.cooccurrence import count_following
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.fasttext_vectors import procrustes
from data_prep.lexicon.similarity import csls, mutual_pairs, shortlists, transport_plan
from data_prep.lexicon.words import UNLISTED, Stems, Words
from data_prep.vocabulary.lexicon import Lexicon
from tests.support import toy
from tests.support.base import TestCase


class LexiconTest(TestCase):
    def words(self, forms, lines):
        write_sentences(self.folder / "words", lines)
        counts = np.arange(len(forms), 0, -1)
        return Words(forms, counts, len(forms), Sentences(self.folder / "words"))

    def test_cooccurrence_falls_with_distance_and_stops_at_line_ends(self):
        words = self.words(["a", "b", "c"], [[0, 1, 2, 0], [1, UNLISTED, 1]])
        counts = count_following(words, Stems.commonest(words, 0, 3), window=2)
        self.assertAllClose(counts, [[0, 1, 0.5], [0.5, 0.5, 1], [1, 0, 0]])

    def test_forms_share_a_stem_that_is_written_as_the_commonest(self):
        words = self.words(["и", "народа", "народ", "народу"], [[0]])
        stems = Stems.commonest(words, 5, 10)
        self.assertEqual(stems.names, ["народ", "и"])
        self.assertAllEqual(stems.commonest_word, [1, 0])

    def test_whole_words_stand_alone_and_rarer_forms_join_them(self):
        words = self.words(["народа", "и", "народ", "народу", "царь"], [[0]])
        stems = Stems.whole_words(words, 5, 3)
        self.assertEqual(stems.names, ["народа", "и", "народ"])
        self.assertAllEqual(stems.of_word, [0, 1, 2, 0, 3, 3])
        self.assertAllEqual(stems.counts, [5 + 2, 4, 3])

    def test_spelling_crosses_scripts_and_ignores_short_words(self):
        similarity = spelling_similarity(["давид", "die", "!"], ["david", "davis", "die", "!"])
        self.assertAllClose(similarity, [[1, 0.6, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])

    def test_csls(self):
        cos = np.random.default_rng(0).random((5, 7))
        r_x, r_y = np.sort(cos, 1)[:, -3:].mean(1), np.sort(cos, 0)[-3:].mean(0)
        self.assertAllClose(csls(cos, 3), 2 * cos - r_x[:, None] - r_y)

    def test_shortlists_from_blocks_are_those_of_the_whole_csls(self):
        cos = np.random.default_rng(0).random((11, 7))
        both = shortlists((cos[at : at + 4] for at in range(0, 11, 4)), size=11, k=3)
        for (found, scores), whole in zip(both, [csls(cos, 3), csls(cos, 3).T], strict=True):
            self.assertAllEqual(found, np.argsort(-whole))
            self.assertAllClose(scores, -np.sort(-whole))

    def test_mutual_pairs_leave_out_one_sided_choices(self):
        self.assertAllEqual(mutual_pairs(np.array([[0, 2], [1, 3], [2, 0]])), [[1, 2], [1, 0]])

    def test_procrustes_finds_a_rotation(self):
        rng = np.random.default_rng(0)
        x, rotation = rng.normal(size=(20, 4)), np.linalg.qr(rng.normal(size=(4, 4)))[0]
        self.assertAllClose(procrustes(x, x @ rotation), rotation)

    def test_a_word_is_shared_among_its_translations_by_their_frequency(self):
        plan = transport_plan(np.ones((1, 2)), np.array([8]), np.array([6, 2]), 0.2, 0.1)
        self.assertAllClose(plan[0, :2] / plan[0, :2].sum(), [0.75, 0.25], atol=1e-3)

    def test_only_doubtful_matches_are_left_out(self):
        counts = np.array([45, 45, 10])

        def left_out(weakest):
            scores = np.diag([2, 2, weakest + 1]) - 1.0
            plan = transport_plan(scores, counts, counts, 0.025, 0.1)
            return plan[:3, -1] / plan[:3].sum(axis=1)

        self.assertAllClose(left_out(0.1), [0, 0, 1], atol=0.1)
        self.assertAllClose(left_out(0.8), [0, 0, 0], atol=0.1)

    def test_a_soft_plan_does_not_give_a_words_surplus_to_a_wrong_partner(self):
        def wrong(marginal_penalty):
            counts = np.array([60, 40]), np.array([40, 60])
            plan = transport_plan(
                np.array([[1, 0.1], [0.1, 1]]), *counts, 0.025, 1e-3, marginal_penalty
            )
            return plan[0, 1] / plan[0].sum()

        self.assertAllClose([wrong(np.inf), wrong(1)], [1 / 3, 0], atol=0.01)

    def test_unseen_forms_go_by_their_stem_unless_they_may_be_names(self):
        lexicon = Lexicon({"haus": "house"}, {"marke": "brand"}, 5)
        translations = map(lexicon.translate, ["Haus", "markem", "Markel", "42"])
        self.assertEqual(list(translations), ["house", "brand", "Markel", "42"])

    @TestCase.cases(rough="basic", refined="quick")
    def test_the_toy_dictionary_is_found_despite_another_script_and_word_order(self, recipe):
        data = toy.prepared(toy.config(recipe=recipe))
        source, target = map(toy.dictionary, toy.LANGUAGES)
        lexicon = data.pipeline.lexicons[0]
        right = [lexicon.translate(source[concept]) == target[concept] for concept in source]
        self.assertGreater(np.mean(right), 0.95)
        self.assertEmpty(data.caveats)

    @TestCase.cases(mapped=("vectors", 0.8, 1), monolingual=("monolingual", 0, 0.7))
    def test_only_mapped_embeddings_start_close_to_their_translations(self, case):
        embedding_init, least, most = case
        data = toy.prepared(toy.config(model__embedding_init=embedding_init))
        x, y = (
            data.embeddings()[[codec.word_ids[w][0] for w in toy.dictionary(language).values()]]
            for codec, language in zip(data.pipeline.codecs, toy.LANGUAGES, strict=True)
        )
        self.assertBetween(np.mean((x @ y.T).argmax(axis=1) == np.arange(len(x))), least, most)

"""What the `related` recipe prepares: a lexicon that respells, and drafts for the model to edit."""

import functools
from unittest import mock

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.stages import pairs
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.symbols import is_placeholder
from tests.support import relatives
from tests.support.base import TestCase
from tests.support.relatives import ARTICLE, ITS_FORMS, UNSEEN, WORDS, shift
from unmt_tf.api.checking import check_lexicon
from unmt_tf.api.preparation import prepare_data
from unmt_tf.translation.translator import Translator

FORWARD = BOTH_DIRECTIONS[0]


@functools.cache
def prepared():
    return prepare_data(relatives.request("related").config)


class Unedited:
    """A model that leaves every draft as it is."""

    def translate(self, sources, direction, beam=None):
        return list(sources)


class DraftsTest(TestCase):
    def test_a_draft_has_the_faults_of_the_lexicon_and_few_others(self):
        data = prepared()
        decode = data.pipeline.codecs[1].decode
        real, drafts = (texts[1] for texts in (data.real(), data.synthetic()))
        self.assertEqual(len(real), len(drafts))
        changed = [
            set(decode(real[i].tolist())) - set(decode(drafts[i].tolist())) for i in range(500)
        ]
        self.assertGreater(sum(bool(words & set(ITS_FORMS)) for words in changed), 30)
        self.assertLess(sum(bool(words - set(ITS_FORMS)) for words in changed), 100)

    def test_unseen_words_are_respelled_and_names_are_kept_also_in_an_export(self):
        word = next(word for word in UNSEEN if "g" in word)
        line = f"{WORDS[1].title()} {word} Gogo Gamiro 1990 {WORDS[2]}."
        wanted = f"{shift(WORDS[1]).title()} {shift(word)} Gogo Gamiro 1990 {shift(WORDS[2])}."
        for pipeline in prepared().pipeline, prepared().pipeline.for_export():
            self.assertEqual(pipeline.word_by_word(line, FORWARD), wanted)
            self.assertEqual(Translator(pipeline, Unedited()).translate([line], "dd"), [wanted])
            self.assertIn("rules that respell", " ".join(pipeline.stored_words_summary()))

    def test_the_model_reads_a_rare_word_and_gets_a_placeholder_for_a_rare_name(self):
        ids, copied = prepared().pipeline.encode([UNSEEN[0], "Gogo"], FORWARD)
        self.assertEqual((copied, sum(map(is_placeholder, ids))), (["Gogo"], 1))

    def test_a_sentence_of_ids_gives_the_same_input_as_its_tokens(self):
        pipeline, tokens = prepared().pipeline, [ARTICLE, "Gogo", *WORDS[1:9], "12"]
        ids = pipeline.codecs[0].encode(tokens).ids
        self.assertEqual(pipeline.input_ids(ids, FORWARD), pipeline.encode(tokens, FORWARD).ids)

    def test_parallel_sources_are_drafts_too(self):
        config = relatives.request("related", data__parallel=relatives.files("test")).config
        sources, targets = prepare_data(config).parallel()[1]
        same = [sources[i].tolist() == targets[i].tolist() for i in range(len(sources))]
        self.assertBetween(sum(same), 50, 99)

    def test_a_long_text_is_sampled_for_the_model(self):
        config = relatives.request("related", text__max_tokens=21).config
        with mock.patch.object(pairs, "_DRAFTED_TOKENS", 8000):
            self.assertBetween(len(prepare_data(config).real()[0]), 950, 1050)

    def test_check_sees_that_the_lexicon_beats_the_untranslated_text(self):
        for direction in BOTH_DIRECTIONS:
            self.assertTrue(check_lexicon(prepared(), direction).beats_untranslated)

    def test_either_apostrophe_finds_a_word(self):
        letters = prepared().pipeline.lexicons[0].letters
        lexicon = Lexicon({f"d'{GLUE}": "de"}, letters=letters)
        self.assertEqual([lexicon.translate(f"d{mark}{GLUE}") for mark in "'’"], ["de", "de"])

    def test_names_are_respelled_between_scripts(self):
        letters = prepared().pipeline.lexicons[0].letters
        self.assertEqual(Lexicon(letters=letters, respells_names=True).translate("Gago"), "hahu")

"""What the `related` recipe prepares: a lexicon that respells, and drafts for the model to edit."""

import copy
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

    def test_a_draft_follows_the_context_and_the_baseline_does_not(self):
        pipeline = prepared().pipeline
        lines = [relatives.line_of(words) for words in relatives.invent_sentences(3, count=300)]
        wanted = [
            relatives.line_of(relatives.translate(words))
            for words in relatives.invent_sentences(3, count=300)
        ]
        drafts = Translator(pipeline.for_export(), Unedited()).translate(lines, "dd")
        baseline = [pipeline.word_by_word(line, FORWARD) for line in lines]
        correct = [sum(map(str.__eq__, found, wanted)) for found in (drafts, baseline)]
        self.assertGreater(correct[0], max(280, correct[1] + 25))
        self.assertIn("and pairs of words", pipeline.stored_words_summary()[-1])

    def test_an_unseen_word_that_opens_a_sentence_is_a_name_unless_it_ends_like_a_word(self):
        pipeline = prepared().pipeline
        ending = next(e for e in pipeline.lexicons[0].word_endings if e == shift(e))
        for word, wanted in (f"Gugu{ending}", shift(f"gugu{ending}").title()), ("Gogk", "Gogk"):
            self.assertEqual(pipeline.draft([word, word], FORWARD), [wanted, word])

    def test_a_capital_inside_a_sentence_stays_on_an_ordinary_word(self):
        line = f"{WORDS[1].title()} {WORDS[2].title()} {WORDS[3]}."
        wanted = f"{shift(WORDS[1]).title()} {shift(WORDS[2]).title()} {shift(WORDS[3])}."
        self.assertEqual(
            Translator(prepared().pipeline, Unedited()).translate([line], "dd"), [wanted]
        )

    def test_an_ordinary_word_that_is_used_as_a_name_does_not_become_another_word(self):
        word, pipeline = relatives.UNRELATED_WORD, prepared().pipeline
        for tokens, wanted in [
            (["Gogo", word], relatives.ITS_TRANSLATION),
            (["Gogo", word.title()], word.title()),
            ([WORDS[1], word.title()], relatives.ITS_TRANSLATION),
            ([WORDS[1].title(), word.title()], relatives.ITS_TRANSLATION),
        ]:
            self.assertEqual(pipeline.draft(tokens, FORWARD)[1], wanted)

    def test_an_unchanged_word_is_in_all_capitals_only_if_its_source_is(self):
        word = next(word for word in WORDS[1:] if word == shift(word))
        lines = [f"{word.title()} {form} {word}." for form in (word, word.upper())]
        for side in 0, 1:
            pipeline = copy.deepcopy(prepared().pipeline.for_export())
            pipeline.codecs[side].casing.forms[word] = word.upper()
            self.assertEqual(Translator(pipeline, Unedited()).translate(lines, "dd"), lines)

    def test_a_word_gains_no_capital_from_a_name_in_the_other_text(self):
        pipeline = copy.deepcopy(prepared().pipeline.for_export())
        pipeline.codecs[1].casing.forms[shift(WORDS[2])] = shift(WORDS[2]).title()
        sentence = [*WORDS[1:4], "."]
        found = Translator(pipeline, Unedited()).translate([relatives.line_of(sentence)], "dd")
        self.assertEqual(found, [relatives.line_of(relatives.translate(sentence))])

    def test_a_model_cannot_drop_a_word_of_its_draft(self):
        class Forgetful:
            def translate(self, sources, direction, beam=None):
                return [ids[:1] + ids[3:] for ids in sources]

        lines = [relatives.line_of([*WORDS[1:8], "."])]
        unedited, edited = (
            Translator(prepared().pipeline, model).translate(lines, "dd")
            for model in (Unedited(), Forgetful())
        )
        self.assertEqual(edited, unedited)

    def test_the_model_reads_a_rare_word_and_gets_a_placeholder_for_a_rare_name(self):
        ids, copied = prepared().pipeline.encode([UNSEEN[0], "Gogo"], FORWARD)
        self.assertEqual((copied, sum(map(is_placeholder, ids))), (["Gogo"], 1))

    def test_a_sentence_of_ids_gives_the_same_input_as_its_tokens(self):
        pipeline, tokens = prepared().pipeline, [ARTICLE, "Gogo", *WORDS[1:9], "12"]
        ids = pipeline.codecs[0].encode(tokens).ids
        self.assertEqual(pipeline.input_ids(ids, FORWARD), pipeline.encode(tokens, FORWARD).ids)

    def test_parallel_sources_are_drafts_too(self):
        config = relatives.request("related", data__parallel=relatives.files("test")).config
        data = prepare_data(config)
        sources, targets = data.parallel()[1]
        same = [sources[i].tolist() == targets[i].tolist() for i in range(len(sources))]
        self.assertGreater(sum(same), 90)
        self.assertTrue(data.pipeline.edits_freely)
        self.assertFalse(prepared().pipeline.edits_freely)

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

"""Lexicons from parallel sentences: a new one, and a model's own after corrections."""

import dataclasses
import random
from collections import Counter

from data_prep.common.direction import Direction
from data_prep.synthetic.phrase_based.aligned_lexicon import aligned_lexicon, observed_translations
from data_prep.synthetic.phrase_based.corrected_lexicon import with_corrections
from data_prep.tokenization.tokens import tokenize
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.pipeline import TextPipeline
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.translator import Translator

FRAMES = {
    "Er sah {}.": "He saw {}.",
    "Der {} ging.": "The {} went.",
    "Der {} ist gut.": "The {} is good.",
}


def corrections(word, translation, count=3):
    frames = list(FRAMES.items())[:count]
    return [
        (tokenize(one.format(word)), tokenize(other.format(translation))) for one, other in frames
    ]


def translated(pipeline, line, to="en"):
    """The model itself has learned nothing from the corrections."""
    return Translator(pipeline, scripted.Rewrites(scripted.pipeline())).translate([line], to)[0]


class AlignedLexiconTest(TestCase):
    def test_words_are_found_in_any_order_and_a_compound_becomes_two_words(self):
        truth, rng = scripted.WORDS | {"königshaus": "royal palace"}, random.Random(0)
        sources = [rng.sample(sorted(truth), 5) for _ in range(400)]
        pairs = [(s, " ".join(truth[word] for word in s[1:] + s[:1]).split()) for s in sources]
        self.assertEqual(
            aligned_lexicon(observed_translations(pairs, (), [(), ()])[0], {}).words, truth
        )

    def test_a_single_use_gives_way_to_a_substitute_and_the_dictionary_to_nothing(self):
        observed = {
            "fenster": Counter({"window": 3, "": 5}),
            "fenstern": Counter(["glass"]),
            "tür": Counter(["door"]),
            "dach": Counter(["top", "top"]),
        }
        found = aligned_lexicon(observed, {"dach": ["roof"], "tür": ["gate", "door"]})
        self.assertEqual(found.words, {"fenster": "window", "tür": "door", "dach": "roof"})


class MixedSourceTest(TestCase):
    def test_rare_words_are_read_as_their_translations_and_names_are_copied(self):
        words = scripted.WORDS | {"königs": "king", "gutes": "good"}
        usual = scripted.pipeline("moses")
        mixed = dataclasses.replace(usual, own_words=1, lexicons=[Lexicon(words), Lexicon()])
        mixed.save(self.folder)
        source = TextPipeline.load(self.folder).encode(
            ["der", "Haus", "gutem", "Жук"], Direction.into(1)
        )
        ids = [usual.codecs[i].encode_token(w) for i, w in [(0, "der"), (1, "house"), (1, "good")]]
        self.assertEqual(source.ids[:-1], [token for word in ids for token in word])
        self.assertEqual(source.copied, ["Жук"])

    def test_a_verb_that_a_prefix_negates_keeps_its_negation(self):
        usual, lexicon = scripted.pipeline("moses"), Lexicon(scripted.WORDS | {"neging": "went"})
        meaning = [MeaningWords(["neging"], negative_prefix="ne"), MeaningWords(["not"])]
        mixed = dataclasses.replace(usual, own_words=1, lexicons=[lexicon] * 2, meaning=meaning)
        ids = mixed.encode(["neging", "nesah", "sah"], Direction.into(1)).ids
        self.assertEqual(usual.codecs[1].decode(ids), ["went", "not", "saw", "not", "saw"])


def inflecting():
    """Returns the usual pipeline, with a German lexicon that shows "-n" and "-r" to be endings."""
    usual = scripted.pipeline()
    stems = ["blume", "katze", "tasse"]
    words = {stem + ending: stem for stem in stems for ending in ("", "n", "r")}
    words |= scripted.WORDS | {"starb": "died", "drachen": "kite"}
    return dataclasses.replace(usual, lexicons=[Lexicon(words), usual.lexicons[1]])


class CorrectedLexiconTest(TestCase):
    def test_a_new_word_is_learned_both_ways_with_its_forms_and_its_capital(self):
        with_corrections(inflecting(), corrections("Drache", "dragon"), []).save(self.folder)
        pipeline = TextPipeline.load(self.folder).for_export()
        for form in ("Drachen", "Dracher"):
            self.assertEqual(translated(pipeline, f"Der König sah {form}."), "The king saw dragon.")
        self.assertEqual(translated(pipeline, "He said dragon.", "de"), "Er sagte Drache.")

    def test_a_word_that_only_begins_alike_keeps_its_translation(self):
        lexicon = with_corrections(inflecting(), [], [("Start", "launch")]).lexicons[0]
        self.assertEqual(list(map(lexicon.translate, ["starb", "stark"])), ["died", "stark"])

    def test_a_later_round_keeps_the_terms_of_an_earlier_one(self):
        first = with_corrections(inflecting(), [], [("Konto", "account"), ("Drache", "dragon")])
        second = with_corrections(first, corrections("Drache", "kite", 2), [("Kontor", "office")])
        found = map(second.lexicons[0].translate, ["konto", "kontor", "drache"])
        self.assertEqual(list(found), ["account", "office", "dragon"])

    def test_a_name_that_was_only_copied_is_not_stored(self):
        pipeline = with_corrections(inflecting(), corrections("Kowalczyk", "Kowalczyk"), [])
        pipeline.for_export().save(self.folder)
        for path in self.folder.glob("*.json"):
            self.assertNotIn("kowalczyk", path.read_text("utf-8").lower())

    def test_a_known_word_is_enforced_only_after_three_corrections(self):
        usual = scripted.pipeline()
        rare = dataclasses.replace(usual, codecs=[self.with_rare_words(c) for c in usual.codecs])
        for count, expected in ((2, "stone"), (3, "rock")):
            pipeline = with_corrections(rare, corrections("Stein", "rock", count), [])
            self.assertEqual(translated(pipeline, "Er sagte Stein."), f"He said {expected}.")

    def test_a_supervised_model_gets_no_term_from_what_it_knows_or_from_a_compound_of_it(self):
        usual = scripted.pipeline()
        codecs = [self.with_rare_words(codec) for codec in usual.codecs]
        supervised = dataclasses.replace(usual, codecs=codecs, own_words=1)
        for translation, is_term in (("stone", False), ("millstone", False), ("rock", True)):
            pipeline = with_corrections(supervised, corrections("Stein", translation), [])
            self.assertEqual(pipeline.lexicons[0].is_term("stein"), is_term)

    def test_a_word_does_not_take_on_the_negating_prefix_of_its_sentence(self):
        usual = inflecting()
        meaning = [MeaningWords(["nicht"]), MeaningWords(["unwent"], negative_prefix="un")]
        for words, expected in ((meaning, "died"), ((), "undied")):
            pipeline = dataclasses.replace(usual, meaning=words)
            corrected = with_corrections(pipeline, corrections("starb", "undied", 2), [])
            self.assertEqual(corrected.lexicons[0].translate("starb"), expected)

    def test_a_dictionary_entry_is_enforced_and_other_words_stay(self):
        pipeline = with_corrections(scripted.pipeline(), [], [("König", "monarch")])
        self.assertEqual(translated(pipeline, "Der König sah Brot."), "The monarch saw bread.")

    def test_corrections_never_fix_a_translation_for_a_function_word(self):
        pipeline = with_corrections(scripted.pipeline(), corrections("Stein", "rock"), [])
        self.assertEmpty(pipeline.lexicons[0].terms)

    @staticmethod
    def with_rare_words(codec):
        """Returns the codec with so many commoner words that its own are no function words."""
        padded = codec.with_capitals({})
        _ = padded.word_ids
        padded.words = [f"w{number}" for number in range(2000)] + codec.words
        return padded

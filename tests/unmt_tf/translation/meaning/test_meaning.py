"""Whatever a model writes, the translation keeps names, numbers and negation."""

import dataclasses
import functools
import random

import regex

from data_prep.tokenization.conventions import Conventions
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.pipeline import TextPipeline
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.translator import Translator

WORDS = {"nie": "never", "nein": "no", "ja": "yes", "fünfzehn": "fifty", "fünfzig": "fifteen"}
WORDS |= {"titus": "pilate", "pilatus": "titus", "bäcker": "baker", "ohne": "without"}
MEANING = [
    MeaningWords(
        negations=["nicht", "nie"],
        possible_negations=["ohne"],
        yes="ja",
        no="nein",
        number_values={"fünfzehn": "15", "fünfzig": "50", "zwölf": "12"},
        number_spellings={"15": "fünfzehn", "50": "fünfzig"},
        names={"titus": "Titus", "pilatus": "Pilate"},
    ),
    MeaningWords(
        negations=["not", "never"],
        yes="yes",
        no="no",
        number_values={"fifteen": "15", "fifty": "50"},
        number_spellings={"15": "fifteen", "50": "fifty"},
        names={"titus": "Titus", "pilate": "Pilatus"},
    ),
]


@functools.cache
def pipeline():
    """Its lexicon confuses the two numbers, and the two names."""
    habits = scripted.with_habits(words=WORDS, conventions=[Conventions([], ["he"], False)] * 2)
    return dataclasses.replace(habits.pipeline, meaning=MEANING)


def translated(line, rewrite=list, to="en"):
    return Translator(pipeline(), scripted.Rewrites(pipeline(), rewrite)).translate([line], to)[0]


def replacing(old, *new):
    return lambda words: [part for word in words for part in (new if word == old else [word])]


class MeaningTest(TestCase):
    @TestCase.cases(
        number=("Er sah fünfzehn Männer.", list, "He saw fifteen men."),
        no_words_for_it=("Er sah zwölf Männer.", list, "He saw 12 men."),
        number_alone=("zwölf", list, "12"),
        added_number=("Er sah Männer.", replacing("men", "fifty", "men"), "He saw men."),
        name=("Er sah Titus.", list, "He saw Titus."),
        added_name=("Er sah Brot.", replacing("saw", "saw", "pilate"), "He saw bread."),
        lost_negation=("Er ging nie in Haus.", replacing("never"), "He went never into house."),
        added_negation=("Er sah Haus.", replacing("saw", "not", "saw"), "He saw house."),
        wrong_answer=("Nein, er ging.", replacing("no", "yes"), "No, he went."),
        negative_answer=("Ja, er ging.", replacing("yes", "no"), "Yes, he went."),
        loop=("Er sah Brot.", replacing("bread", *["bread"] * 3), "He saw bread."),
        padded_word=("Brot", replacing("bread", "into", "bread"), "Bread"),
        tail=("Er sagte:", replacing("said", *"said the king is good and here".split()),
              "He said:"),
        cut=("Der König ging in Haus und sah Männer.", lambda words: words[:2] + words[-1:],
             "The king went into house and saw men."),
    )  # fmt: skip
    def test_each_kind_of_fault_is_corrected(self, case):
        line, rewrite, expected = case
        self.assertEqual(translated(line, rewrite), expected)

    @TestCase.cases(
        short_sentence=("Gut.", replacing("good", "good", "here"), "Good here."),
        hyphen_is_no_answer=("Nein-Männer sah er.", replacing("no", "not"), "Not-men saw he."),
    )
    def test_a_translation_without_a_fault_is_left_alone(self, case):
        line, rewrite, expected = case
        self.assertEqual(translated(line, rewrite), expected)

    def test_a_negation_may_translate_a_word_that_often_needs_one(self):
        rewrite = replacing("without", "not")
        self.assertEqual(translated("Er ging ohne Brot.", rewrite), "He went not bread.")

    def test_an_unknown_compound_with_a_name_is_translated_part_by_part(self):
        prose = dataclasses.replace(scripted.pipeline("prose"), meaning=MEANING)
        lines = ["Er sah Pilatus-Brot.", "Er sah Xanten-Haus."]
        found = Translator(prose, scripted.Rewrites(prose)).translate(lines, "en")
        self.assertEqual(found, ["He saw Pilate-bread.", "He saw Xanten-house."])

    def test_a_word_after_a_title_is_a_name(self):
        self.assertIn("Baker", translated("He saw Mr. Baker here.", to="de"))

    def test_a_faultless_hypothesis_is_preferred_to_an_edit_and_a_good_one_searches_once(self):
        backend = scripted.Rewrites(pipeline(), replacing("not"))
        other = scripted.Rewrites(pipeline(), replacing("not", "never"))
        backend.alternatives = other.alternatives
        found = Translator(pipeline(), backend).translate(["Er ging nicht.", "Er ging."], "en")
        self.assertEqual(found, ["He went never.", "He went."])
        self.assertEqual(list(map(len, other.batches)), [1])

    def test_validation_sees_the_models_own_faults(self):
        translator = Translator(pipeline(), scripted.Rewrites(pipeline(), replacing("not")))
        [found] = translator.translate_in_detail(
            ["Er ging nicht."], pipeline().direction_into("en")
        )
        self.assertEqual(found.text, "He went.")

    def test_a_corrected_term_is_enforced_in_any_form(self):
        words = pipeline().lexicons[0].words | {"könig": "monarch"}
        lexicon = Lexicon(words, corrected=["könig"], terms=["könig"], exchanges={"en": [""]})
        taught = dataclasses.replace(pipeline(), lexicons=[lexicon, pipeline().lexicons[1]])
        translator = Translator(taught, scripted.Rewrites(pipeline()))
        found = translator.translate(["Der König ging.", "Er sah Königen."], "en")
        self.assertEqual(found, ["The monarch went.", "He saw monarch."])

    def test_a_model_that_writes_anything_keeps_the_meaning_after_saving(self):
        pipeline().save(self.folder)
        loaded, rng = TextPipeline.load(self.folder), random.Random(0)
        plain = ["er", "sah", "Haus", "und", "Brot", "gut", "König"]
        extras = [rng.sample(["nicht", "fünfzehn", "Titus", "3.5%"], 2) for _ in range(200)]
        lines = [" ".join(["Der", *rng.sample(rng.sample(plain, 4) + e, 6)]) + "." for e in extras]
        outputs = Translator(loaded, scripted.WritesAnything(loaded)).translate(lines, "en")
        for extra, output in zip(extras, outputs, strict=True):
            self.assertEqual(
                "nicht" in extra, bool(regex.search(r"(?i)\b(not|never|no)\b", output))
            )
            self.assertEqual("fünfzehn" in extra, "fifteen" in output.lower(), output)
            self.assertEqual("Titus" in extra, "titus" in output.lower(), output)
            self.assertEqual(output.count("3.5%"), extra.count("3.5%"), output)

"""How the teacher recipe reads a word that its model has no id for."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.direction import Direction
from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.tokenizers import Prose
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import FIRST_SUBWORD, is_placeholder
from data_prep.vocabulary.word_codec import NAMES, NUMBERS, RARE_WORDS, WordCodec
from tests.support import strategies
from tests.support.base import TestCase
from unmt_tf.translation.markup.passage_translation import translate_passages
from unmt_tf.translation.markup.plain_text import line_passage

KNOWN = {
    "de": f"{GLUE}. sie Sie muß kaffee braun stein anders traf neu und",
    "en": f"{GLUE}. she you must coffee brown stone otherwise met new and",
}
RARE = {"de": "fleck muss jäger", "en": "stain must hunter"}
NOUNS = {word.lower(): word for word in ["Kaffee", "Stein", "Fleck", "Jäger", "Sie"]}


def pipeline():
    codecs, words = [], []
    for language, forms in (("de", NOUNS), ("en", {})):
        words.append(f"{KNOWN[language]} {RARE[language]}".split())
        first_id = codecs[-1].ids.stop if codecs else FIRST_SUBWORD
        counts, casing = dict.fromkeys(words[-1], 20), Casing(forms, [])
        codecs.append(WordCodec(counts, 11, ["york", "steinfleck"], casing, first_id))
    lexicons = [Lexicon(dict(zip(words[i], words[1 - i], strict=True))) for i in (0, 1)]
    return TextPipeline(["de", "en"], codecs, lexicons, 20, [1, 1], [Prose("de"), Prose("en")])


def word_for_word(text, direction):
    """Returns a model that translates each id on its own, and copies each placeholder."""
    shift = text.codecs[direction.target].first_id - text.codecs[direction.source].first_id
    return lambda sources: [[n if is_placeholder(n) else n + shift for n in ids] for ids in sources]


class WordCodecTest(TestCase):
    @TestCase.cases(
        case_variants=("en", "Sie traf Sie und sie.", "She met you and she."),
        rare_word=("en", "Sie traf Jäger.", "She met hunter."),
        compound=("en", "Sie traf Kaffeefleck.", "She met coffee stain."),
        compound_alone=("en", "Kaffeefleck", "Coffee stain"),
        unseen_ending=("en", "Sie traf brauner.", "She met brown."),
        name_like_a_compound=("en", "Sie traf Steinfleck.", "She met Steinfleck."),
        name_like_an_adverb=("en", "Sie traf Andersen.", "She met Andersen."),
        names_like_words=("de", "She met Brown and New York.", "Sie traf Brown und New York."),
        name_after_a_title=("en", "Sie traf Dr. Stein.", "She met Dr. Stein."),
        short_name_like_a_noun=("en", "Sie traf Steina.", "She met Steina."),
        heading=("de", "Brown Coffee and Stone", "Braun Kaffee und Stein"),
        case_variants_keep_their_case=("de", "Coffee met she and you.", "Kaffee traf sie und Sie."),
    )
    def test_lines_get_the_expected_translations(self, case):
        to, line, expected = case
        pipeline().save(self.folder)
        text = TextPipeline.load(self.folder)
        direction = Direction.into(text.languages.index(to))
        (found,) = translate_passages(
            text,
            [line_passage(line)],
            direction,
            mock.Mock(translate=lambda sources, *_: word_for_word(text, direction)(sources)),
        )
        self.assertEqual(found.text, expected)

    def test_a_rare_spelling_of_a_known_word_gets_its_id(self):
        codec = pipeline().codecs[0]
        self.assertEqual(codec.encode(["muss"]), codec.encode(["muß"]))

    def test_a_placeholder_tells_the_kind_of_its_token(self):
        ids = pipeline().codecs[0].encode(["York", "12", "Jäger", "Tom", "qqq"]).ids
        for found, kind in zip(ids, [NAMES, NUMBERS, RARE_WORDS, NAMES, RARE_WORDS], strict=True):
            self.assertIn(found, kind)

    @given(strategies.lines([*KNOWN["de"].split(), "Kaffeefleck", "York"]), st.sampled_from([0, 1]))
    def test_no_token_is_lost_and_each_placeholder_has_its_copy(self, line, language):
        text = pipeline()
        tokens = text.tokenizers[language].tokenize(normalise(line))
        encoded = text.codecs[language].encode(tokens)
        self.assertGreaterEqual(len(encoded.ids), len(tokens))
        self.assertEqual(sum(map(is_placeholder, encoded.ids)), len(encoded.copied))

"""Tests the choice of known words in place of rare ones."""

from data_prep.lexicon.contexts.text import ClosedVocabularyText
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING
from data_prep.synthetic.phrase_based.substitutes import find_substitutes
from tests.support.base import TestCase
from tests.support.teacher import text_of


class SubstitutesTest(TestCase):
    def test_rare_words_are_replaced_by_known_ones_that_are_spelled_like_them(self):
        expected = {
            "tur": ["tür"],  # another spelling
            "fenxter": ["fenster"],  # one edit away
            "fnster": ["fenster"],
            "fennster": ["fenster"],
            "fenstern": ["fenster"],  # another ending
            "gartenfenster": ["garten", "fenster"],
            "arbeitsfenster": ["arbeit", "fenster"],
            "xylophon": ["<unk>"],
            "§": ["<unk>"],
        }
        filler = " ".join(f"w{n}" for n in range(1000))
        text = text_of([f"tür fenster garten arbeit {filler}"] * 15 + list(expected))
        substitutes = find_substitutes(ClosedVocabularyText(text))
        for form, known in (expected | {"garten": ["garten"]}).items():
            found = substitutes[text.forms.index(form)]
            self.assertEqual([text.forms[word] for word in found if word != PADDING], known)

"""Finding dev and test lines in training text."""

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.cleaning.leaks import Leaks
from tests.support import strategies
from tests.support.base import TestCase

SENTENCE = "Der König geht's an, sagt er."
LONG_SENTENCE = "The old king walked slowly down to the river with his two brothers."


class LeakTest(TestCase):
    @given(strategies.lines(), st.sampled_from(' "»«(„—\t'), strategies.lines())
    @settings(max_examples=40)
    def test_a_held_out_line_is_found_whatever_surrounds_it(self, before, mark, after):
        leaks = Leaks([SENTENCE, "Yes.", "我们明天去北京。"])
        for line in (SENTENCE, SENTENCE.replace("'", "’"), "我们明天去北京。"):
            self.assertTrue(leaks.are_in(f"{before}{mark}{line}{after}"))
        self.assertFalse(leaks.are_in(f"{before} Yes. {SENTENCE.replace('er.', 'sie.')}"))

    @TestCase.cases(
        lower_case=(SENTENCE, SENTENCE.lower()),
        upper_case=("Die Straße ist sehr lang.", "DIE STRASSE IST SEHR LANG."),
        tokenized=(SENTENCE, "Der König geht 's an , sagt er ."),
        escaped_by_moses=(SENTENCE, "der könig geht &apos;s an , sagt er ."),
        split_inside_a_word=("They don't like whisky.", "they do n't like whisky ."),
        without_its_stop=(SENTENCE, SENTENCE[:-1]),
        with_a_stop_added=("The king is coming", "The king is coming."),
        segmented_chinese=("我们明天去北京。", "我们 明天 去 北京"),
        combining_marks=("राजा कल दिल्ली जाएगा।", "राजा कल दिल्ली जाएगा"),
    )
    def test_case_tokenization_and_punctuation_do_not_hide_it(self, case):
        held_out, copy = case
        self.assertTrue(Leaks([held_out]).are_in(copy))
        self.assertTrue(Leaks([held_out]).are_in(f'He rose. "{copy}", he said.'))

    def test_a_short_sentence_is_not_found_as_part_of_other_words_or_a_longer_clause(self):
        leaks = Leaks(
            ["He reads a good book.", "Yes.", "Yes!!!!!!!!!!!!!!!!", "***", LONG_SENTENCE]
        )
        for line in ("She reads a good book.", "He reads a good book aloud.", "Oh yes.", "---"):
            self.assertFalse(leaks.are_in(line), line)
        for line in ("yes", "***", f"so {LONG_SENTENCE[:-1]} and sang"):
            self.assertTrue(leaks.are_in(line), line)

    def test_each_sentence_of_a_held_out_line_is_found_unless_it_is_commonplace(self):
        second, chinese = "Then they all went home to their old farm.", "我们明天早上一起去北京。"
        leaks = Leaks([f'"{LONG_SENTENCE}" {second} And so it was.', f"{chinese}好。"])
        for line in (LONG_SENTENCE, second, second.lower(), chinese):
            self.assertTrue(leaks.are_in(line), line)
        for line in ("And so it was.", "好。", f"{second[:-1]} in the hills."):
            self.assertFalse(leaks.are_in(line), line)

    @TestCase.cases(one_sentence=1, across_a_cut=25, longer_than_two_passages=150)
    def test_a_document_is_cut_so_that_no_leak_remains(self, length):
        sentences = [f"This is sentence number {number}." for number in range(600)]
        leaks = Leaks([" ".join(sentences[300 : 300 + length])])
        passages = leaks.check_passages(" ".join(sentences))
        self.assertEqual(" ".join(passage for passage, _ in passages), " ".join(sentences))
        kept = " ".join(passage for passage, has_leak in passages if not has_leak)
        self.assertNotIn(sentences[300], kept)
        if length < 150:
            self.assertGreater(kept.count("."), 500)

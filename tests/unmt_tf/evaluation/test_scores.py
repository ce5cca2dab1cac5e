"""The metrics, their signatures, and the counts of names and numerals that survive."""

import math
from collections import Counter

import numpy as np
from sacrebleu.metrics import BLEU

from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api.evaluation import score_files
from unmt_tf.evaluation.scores import p_values, score
from unmt_tf.evaluation.survival import Reader, survival


def multi_bleu(hypotheses, references):
    """Returns BLEU by the arithmetic of multi-bleu.perl, for one reference."""

    def ngrams(line, n):
        words = line.split()
        return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))

    logs = []
    for n in range(1, 5):
        pairs = [(ngrams(h, n), ngrams(r, n)) for h, r in zip(hypotheses, references, strict=True)]
        right, written = sum((h & r).total() for h, r in pairs), sum(h.total() for h, _ in pairs)
        logs.append(math.log(right / written))
    length, wanted = (len(" ".join(lines).split()) for lines in (hypotheses, references))
    return 100 * math.exp(np.mean(logs) + min(0, 1 - wanted / length))


def damaged(lines, share):
    """Returns the lines with about that share of their words dropped."""
    rng = np.random.default_rng(0)
    return [" ".join(word for word in line.split() if rng.random() > share) for line in lines]


class ScoreTest(TestCase):
    def test_bleu_tok_is_multi_bleu(self):
        references = toy.lines("test", "aa")
        hypotheses = [line.lower() for line in damaged(references, 0.2)]
        scores = score(hypotheses, [references])
        lower = [line.lower() for line in references]
        self.assertAlmostEqual(scores["bleu_tok"], multi_bleu(hypotheses, references))
        self.assertAlmostEqual(scores["bleu_tok_lc"], multi_bleu(hypotheses, lower))

    def test_a_models_output_is_tokenized_by_moses_rules(self):
        scores = score(["He isn't here, I think!"], [["He isn't here, I think."]], moses="en")
        expected = multi_bleu(["He isn 't here , I think !"], ["He isn 't here , I think ."])
        self.assertAlmostEqual(scores["bleu_tok"], expected)

    def test_ter_counts_edits_and_chrf_characters(self):
        self.assertEqual(score(["a b c x"], [["a b c d"]])["ter"], 25)
        self.assertEqual(score(["a b cd"], [["a b c d"]])["chrf"], 100)

    def test_signatures_show_the_tokenizer_of_the_script(self):
        for line, name in [("plain", "13a"), ("我爱你的猫", "zh"), ("これはねこです", "char")]:
            self.assertIn(f"tok:{name}|", score([line], [[line]])["signatures"]["bleu"])

    def test_a_file_scores_as_in_sacrebleu_or_the_signature_differs(self):
        clean = toy.lines("dev", "aa")
        hypotheses = damaged(clean, 0.1)
        name = str(self.file("hyp", "\n".join(hypotheses)))
        for old, new, is_same in [(" ", "\xa0 ", True), (".", ".\r", True), ("a", "a\xad", False)]:
            references, metric = [line.replace(old, new) for line in clean], BLEU()
            theirs = metric.corpus_score(hypotheses, [references]).score
            ours = score_files([name], [str(self.file("ref", "\n".join(references)))])[name]
            self.assertEqual(ours["bleu"], score(hypotheses, [clean])["bleu"])
            self.assertEqual(ours["bleu"] == theirs, is_same)
            self.assertEqual(ours["signatures"]["bleu"] == str(metric.get_signature()), is_same)

    def test_empty_hypotheses_score_zero(self):
        with self.assertLogs("unmt_tf", "WARNING"):
            self.assertEqual(score(["", ""], [["a b c d", "e"]])["bleu"], 0)

    def test_unequal_counts_are_refused(self):
        with self.assertRefused("3 hypotheses", "4 references"):
            score(["a"] * 3, [["a"] * 4])

    def test_only_a_real_difference_is_significant(self):
        references = toy.lines("dev", "aa")
        first, better = damaged(references, 0.3), damaged(references, 0.05)
        alike = [*references[:2], "", *first[3:]]
        p = p_values({"first": first, "alike": alike, "better": better}, [references])
        self.assertLess(max(p["better"].values()), 0.01)
        self.assertGreater(min(p["alike"].values()), 0.05)


class SurvivalTest(TestCase):
    def test_only_what_the_reference_keeps_counts_and_a_sentence_must_keep_it_all(self):
        lines = [
            ("Tom sah Anna.", "Tom saw Anna.", "Tom saw Anna."),
            ("Tom sah Anna 1990.", "Tom saw Jane in 1990.", "Tom saw Anna in 1990."),
            ("In Köln sind 2.", "There are 12.", "In Cologne, there are 2 in all."),
        ]
        self.assertEqual(
            survival(*zip(*lines, strict=True)),
            {
                "names": {"sentences": 2, "kept": 1},
                "numerals": {"sentences": 2, "kept": 1},
                "form": {"sentences": 3, "kept": 3},
            },
        )

    @TestCase.cases(
        name_as_in_reference=("names", "Er sah Jakob.", "He saw Jacob.", "He saw Jacob.", True),
        another_name=("names", "Er sah Jakob.", "He saw Joab.", "He saw Jacob.", False),
        number_in_digits=("number_words", "zwei kamen", "2 came", "two came", True),
        another_number=("number_words", "zwei kamen", "ten came", "two came", False),
        lost_negation=("negations", "er kam nie", "he came", "he never came", False),
        another_negation=("negations", "er kam nie", "he did not come", "he never came", True),
        added_negation=("affirmations", "er kam", "he never came", "he came", False),
        loop=("form", "er kam heim", "he came came came", "he came home", False),
        tail=("form", "er kam", "he came, and you are a lord of god", "he came", False),
        cut=("form", "er kam gestern spät nach Hause", "he", "he came home late yesterday", False),
    )
    def test_each_kind_is_judged_by_the_source_and_the_reference(self, case):
        kind, *lines, is_kept = case
        values = {"zwei": "2", "two": "2", "ten": "10"}
        reader = Reader(
            lambda line: not {"nie", "not", "never"}.isdisjoint(line.split()),
            lambda line: {values[word] for word in line.split() if word in values},
        )
        found = survival(*([line] for line in lines), [reader, reader])
        self.assertEqual(found[kind], {"sentences": 1, "kept": is_kept})

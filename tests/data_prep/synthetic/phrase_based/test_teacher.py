"""Tests the teacher's training from end to end."""

import functools

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.messages import Notices
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, UNKNOWN
from data_prep.synthetic.phrase_based.teacher import train_teacher
from tests.support import toy
from tests.support.base import TestCase
from tests.support.teacher import encode, sentences_of, text_of, tokens, toy_dictionary


def toy_texts(lines=None):
    return [text_of(toy.lines("mono", language)[:lines]) for language in toy.LANGUAGES]


@functools.cache
def toy_teacher():
    texts, notices = toy_texts(), Notices()
    return texts, train_teacher(texts, 2, notices), notices


class TrainingTest(TestCase):
    def test_learns_the_toy_pairs_dictionary(self):
        texts, teacher, notices = toy_teacher()
        for direction in BOTH_DIRECTIONS:
            source, target = (texts[language].forms for language in direction)
            best = teacher.best_words(direction)
            self.assertAllEqual(best[:4], [BOUNDARY, UNKNOWN, NAME, NUMBER])
            found = {source[word]: target[best[word]] for word in range(4, len(source))}
            self.assertGreaterEqual(len(found.items() & toy_dictionary(direction).items()), 38)
            cosines = teacher.vectors[direction.source] @ teacher.vectors[direction.target].T
            self.assertGreater(np.mean(cosines.argmax(axis=1)[4:] == best[4:]), 0.8)
        self.assertEmpty(notices.caveats)
        self.assertRegex("\n".join(notices.info), "^Lexicon stability: [0-9]+%.*$")

    def test_translates_the_toy_pair_with_its_word_order(self):
        texts, teacher, _ = toy_teacher()
        for direction in BOTH_DIRECTIONS:
            sources, references = (toy.lines("dev", toy.LANGUAGES[i]) for i in direction)
            pairs = teacher.translate(encode(sources, texts[direction.source].forms), direction)
            outputs = sentences_of(pairs.target, texts[direction.target].forms)
            is_right = [out == tokens(line) for out, line in zip(outputs, references, strict=True)]
            self.assertGreater(np.mean(is_right), 0.8)

    def test_is_deterministic(self):
        texts, direction = toy_texts(300), BOTH_DIRECTIONS[0]
        first, second = (train_teacher(texts, 1, Notices()) for _ in range(2))
        self.assertAllEqual(first.vectors[0], second.vectors[0])
        self.assertAllEqual(first.lexicons[0].toarray(), second.lexicons[0].toarray())
        outputs = [teacher.translate(texts[0].ids, direction).target for teacher in (first, second)]
        self.assertAllEqual(*outputs)

    def test_warns_of_unrelated_texts(self):
        notices = Notices()
        train_teacher([text_of(toy.unrelated_lines(seed)) for seed in (0, 1)], 0, notices)
        self.assertStartsWith(notices.caveats[0], "the initial lexicon is unreliable")

    @TestCase.cases(
        two_words=(["a b", "b a", "a"], ["c d"] * 4),
        one_word=(["a"], ["b"]),
        no_words=(["."], ["<name> <number>"]),
        no_short_sentence=(["a b " * 40], ["c d ." * 30]),
    )
    def test_tiny_texts_work(self, lines):
        self.check_works([text_of(side) for side in lines])

    def test_fifty_lines_work(self):
        self.check_works(toy_texts(50))

    def check_works(self, texts):
        notices = Notices()
        teacher = train_teacher(texts, 2, notices)
        self.assertIn("too short", notices.caveats[0])
        self.assertEqual(teacher.sizes, [len(text.forms) for text in texts])
        for direction in BOTH_DIRECTIONS:
            ids = np.array(
                [BOUNDARY, NAME, teacher.sizes[direction.source] - 1, BOUNDARY], np.int32
            )
            self.assertIn(NAME, teacher.translate(ids, direction).target)
            self.assertLen(teacher.best_words(direction), teacher.sizes[direction.source])
            self.assertTrue(np.isfinite(teacher.vectors[direction.source]).all())

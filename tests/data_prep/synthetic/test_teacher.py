"""The teacher's lexicon and mining, and its training from end to end."""

import functools
from collections import Counter

import numpy as np
from scipy import sparse

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.messages import Notices
from data_prep.lexicon.bilingual_data import NO_BILINGUAL_DATA
from data_prep.lexicon.contexts.candidates import candidate_pairs, share_candidates
from data_prep.lexicon.contexts.counts import WINDOWS, count_contexts
from data_prep.lexicon.contexts.smoothing import WHOLE_WORDS, smooth
from data_prep.lexicon.contexts.text import (
    BOUNDARY,
    NAME,
    NUMBER,
    SPECIAL_FORMS,
    UNKNOWN,
    ClosedVocabularyText,
    IndexedText,
)
from data_prep.lexicon.contexts.translation_shares import initial_lexicon, transport_plan
from data_prep.lexicon.similarity import csls, unit
from data_prep.synthetic.phrase_based.aligned_pairs import count_links
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.synthetic.phrase_based.iteration import IteratedBackTranslation
from data_prep.synthetic.phrase_based.mining import mine, plainest_clauses
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING
from data_prep.synthetic.phrase_based.substitutes import find_stand_ins
from data_prep.synthetic.phrase_based.teacher import train_teacher
from data_prep.tokenization.tokens import GLUE
from tests.support import toy
from tests.support.base import TestCase


def tokens(line):
    return line.lower().replace(".", f" {GLUE}.").split()


def encode(lines, forms):
    ids = {form: word for word, form in enumerate(forms)}
    sentences = [[*(ids[token] for token in tokens(line)), BOUNDARY] for line in lines]
    return np.concatenate([[BOUNDARY], *sentences]).astype(np.int32)


def sentences_of(ids, forms):
    return [line.split() for line in " ".join(forms[word] for word in ids).split("<s>")[1:-1]]


def text_of(lines):
    counts = Counter(token for line in lines for token in tokens(line))
    forms = SPECIAL_FORMS + [form for form, _ in counts.most_common() if form not in SPECIAL_FORMS]
    ids = encode(lines, forms)
    return IndexedText(
        forms, np.bincount(ids, minlength=len(forms)), ids, np.ones(len(lines), bool)
    )


def toy_texts(lines=None):
    return [text_of(toy.lines("mono", language)[:lines]) for language in toy.LANGUAGES]


def toy_dictionary(direction):
    source, target = (toy.dictionary(toy.LANGUAGES[language]) for language in direction)
    return {source[concept]: target[concept] for concept in source} | {f"{GLUE}.": f"{GLUE}."}


@functools.cache
def toy_teacher():
    texts, notices = toy_texts(), Notices()
    return texts, train_teacher(texts, 2, notices), notices


class ContextsTest(TestCase):
    def test_counts_equal_a_plain_count(self):
        ids, size = np.random.default_rng(0).integers(12, size=400).astype(np.int32), 10
        for window, counts in zip(WINDOWS, count_contexts(ids, size), strict=True):
            expected = np.zeros((12, 12))
            for i, j in np.ndindex(len(ids), len(ids)):
                if i != j and window.first <= j - i <= window.last:
                    between = ids[min(i, j) + 1 : max(i, j)]
                    if window.crosses_sentences or BOUNDARY not in between:
                        expected[ids[i], ids[j]] += 1
            self.assertAllEqual(counts.toarray(), expected[:size, :size])


class LexiconTest(TestCase):
    def test_the_plan_shares_a_word_out_by_its_translations_frequencies(self):
        scores = sparse.coo_array(([0.1, 0.1, 0.1], ([0, 0, 1], [0, 1, 2])))
        counts = np.array([6000, 4000]), np.array([4500, 1500, 4000])
        plan = transport_plan(scores, *counts, marginal_penalty=np.inf)
        self.assertAllClose(plan.toarray(), [[0.45, 0.15, 0], [0, 0, 0.4]], atol=1e-3)

    def test_the_plan_may_miss_frequencies_rather_than_pair_unlike_words(self):
        scores = sparse.coo_array(np.array([[0.3, -0.3], [-0.3, 0.3]]))
        counts = np.array([6000, 4000]), np.array([4000, 6000])
        exact = transport_plan(scores, *counts, marginal_penalty=np.inf).toarray()
        self.assertNear(exact[0, 1], 0.2, 0.01)
        self.assertLess(transport_plan(scores, *counts).toarray()[0, 1], 0.001)

    def test_candidates_are_the_nearest_words_with_their_csls(self):
        lines = [" ".join(f"{letter}{n}" for n in range(70)) for letter in "ab"]
        languages = [ClosedVocabularyText(text_of([line])) for line in lines]
        vectors = [unit(rows) for rows in np.random.default_rng(0).normal(size=(2, 74, 8))]
        for rows in vectors:
            rows[:4] = -unit(np.ones((1, 8)))  # Special forms are spelled alike, and no candidates.
            rows[4:] = np.abs(rows[4:])
        cosines = vectors[0] @ vectors[1].T
        scores = candidate_pairs(
            languages, vectors, NO_BILINGUAL_DATA.matrix(*(x.forms for x in languages))
        )
        self.assertAllClose(scores.data, csls(cosines)[scores.coords], atol=1e-5)
        is_near = (cosines >= np.sort(cosines)[:, [-30]]) | (cosines >= np.sort(cosines, 0)[-30])
        self.assertAllEqual(scores.toarray()[4:, 4:] != 0, is_near[4:, 4:])

    def test_punctuation_matches_itself_however_it_is_spaced(self):
        texts = [text_of([f"yes {GLUE}? {GLUE}!"]), text_of(["oui ? ;"])]
        scores = sparse.coo_array(np.pad(np.full((3, 3), 0.1), (4, 0)))
        lexicon = initial_lexicon([ClosedVocabularyText(text) for text in texts], scores)
        pairs = [pair for pair in zip(*lexicon.nonzero(), strict=True) if BOUNDARY not in pair]
        found = [(texts[0].forms[row], texts[1].forms[column]) for row, column in pairs]
        placeholders = [(form, form) for form in SPECIAL_FORMS[1:]]
        self.assertCountEqual(found, [*placeholders, ("yes", "oui"), (f"{GLUE}?", "?")])

    def test_a_contraction_takes_the_candidates_of_its_nearest_full_form(self):
        texts = [text_of([f"nut not {GLUE}n't"]), text_of(["nuss nicht kein"])]
        vectors = np.eye(7)
        vectors[6] = vectors[5]
        scores = sparse.coo_array(([0.5, 0.4, 0.1], ([4, 5, 6], [4, 5, 6])))
        shared = share_candidates(
            scores, [ClosedVocabularyText(text) for text in texts], [vectors] * 2
        )
        self.assertAllClose(shared.toarray()[4:, 4:], [[0.5, 0, 0], [0, 0.4, 0], [0, 0.35, -0.05]])

    def test_a_rare_word_moves_towards_its_relative_and_a_common_one_stays(self):
        language = ClosedVocabularyText(text_of(["wandering house"] * 5000 + ["wanderings"]))
        vectors = np.eye(language.size, dtype=np.float32)
        smoothed = smooth(vectors, language, WHOLE_WORDS)
        wandering, house, wanderings = smoothed[4:]
        self.assertGreater(wanderings @ wandering, max(0.8, wanderings @ house))
        self.assertLess(wandering @ house, 0.1)


class StandInsTest(TestCase):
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
        stand_ins = find_stand_ins(ClosedVocabularyText(text))
        for form, known in (expected | {"garten": ["garten"]}).items():
            found = stand_ins[text.forms.index(form)]
            self.assertEqual([text.forms[word] for word in found if word != PADDING], known)


class MiningTest(TestCase):
    def true_lexicon(self, texts):
        lexicon = np.zeros([len(text.forms) for text in texts])
        lexicon[UNKNOWN, UNKNOWN] = 1
        for source, target in toy_dictionary(BOTH_DIRECTIONS[0]).items():
            row = texts[0].forms.index(source)
            lexicon[row, texts[1].forms.index(target)] = texts[0].counts[row]
        return sparse.csr_array(lexicon / lexicon.sum())

    def test_translations_among_other_sentences_are_found(self):
        planted = [toy.lines("test", language) for language in toy.LANGUAGES]
        others = [toy.lines("mono", language)[:400] for language in toy.LANGUAGES]
        texts = [text_of(planted[0] + others[0]), text_of(others[1] + planted[1])]
        languages, lexicon = (
            [ClosedVocabularyText(text) for text in texts],
            self.true_lexicon(texts),
        )
        clauses = [plainest_clauses(language, 1000) for language in languages]
        mined = mine(clauses, IteratedBackTranslation(languages, lexicon).systems, lexicon)
        pairs = list(zip(*(sentences_of(mined[i], texts[i].forms) for i in (0, 1)), strict=True))
        true_pairs = [
            (tokens(first), tokens(second)) for first, second in zip(*planted, strict=True)
        ]
        self.assertGreater(len(pairs), 40)
        self.assertGreater(np.mean([pair in true_pairs for pair in pairs]), 0.8)

    def test_alignment_finds_a_word_pair_that_the_lexicon_lacks(self):
        texts = [text_of(toy.lines("test", language)) for language in toy.LANGUAGES]
        true_lexicon = self.true_lexicon(texts)
        lexicon, missing = true_lexicon.toarray(), 10
        lexicon[missing] = 0
        pairs = align(texts[0].ids, texts[1].ids, sparse.csr_array(lexicon))
        links = count_links(pairs, lexicon.shape).toarray()
        self.assertAllEqual(links.argmax(axis=1)[4:], true_lexicon.argmax(axis=1)[4:])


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
        self.assertRegex("\n".join(notices.info), "^The initial lexicon is seeded by .*%.*$")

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
        teacher = train_teacher(texts, 2, Notices())
        self.assertEqual(teacher.sizes, [len(text.forms) for text in texts])
        for direction in BOTH_DIRECTIONS:
            ids = np.array(
                [BOUNDARY, NAME, teacher.sizes[direction.source] - 1, BOUNDARY], np.int32
            )
            self.assertIn(NAME, teacher.translate(ids, direction).target)
            self.assertLen(teacher.best_words(direction), teacher.sizes[direction.source])
            self.assertTrue(np.isfinite(teacher.vectors[direction.source]).all())

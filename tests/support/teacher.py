"""Small texts, phrases and a language model for the tests of the teacher."""

import functools
import itertools
from collections import Counter

import numpy as np

from data_prep.lexicon import language_model
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, IndexedText
from data_prep.synthetic.phrase_based.phrase_extraction import MAX_PHRASE, PADDING
from data_prep.tokenization.tokens import GLUE
from tests.support import toy

SIZE = 9  # The vocabulary size of the random sentences.
WORDS = range(len(SPECIAL_FORMS), SIZE)


def tokens(line):
    """Splits a toy line into lower-case tokens."""
    return line.lower().replace(".", f" {GLUE}.").split()


def encode(lines, forms):
    """Returns `lines` as a flat array of sentences, where an id is an index into `forms`."""
    ids = {form: word for word, form in enumerate(forms)}
    sentences = [[*(ids[token] for token in tokens(line)), BOUNDARY] for line in lines]
    return np.concatenate([[BOUNDARY], *sentences]).astype(np.int32)


def sentences_of(ids, forms):
    """Returns the tokens of each sentence in a flat array."""
    return [line.split() for line in " ".join(forms[word] for word in ids).split("<s>")[1:-1]]


def text_of(lines):
    """Returns `lines` as the teacher's text, with no names or case variants."""
    counts = Counter(token for line in lines for token in tokens(line))
    forms = SPECIAL_FORMS + [form for form, _ in counts.most_common() if form not in SPECIAL_FORMS]
    ids = encode(lines, forms)
    return IndexedText(
        forms, np.bincount(ids, minlength=len(forms)), ids, np.ones(len(lines), bool)
    )


def toy_dictionary(direction):
    """Returns the true translation of each toy word."""
    source, target = (toy.dictionary(toy.LANGUAGES[language]) for language in direction)
    return {source[concept]: target[concept] for concept in source} | {f"{GLUE}.": f"{GLUE}."}


def flat(sentences):
    """Joins sequences of ids into a flat array of sentences."""
    return np.array(
        [BOUNDARY] + [word for words in sentences for word in [*words, BOUNDARY]], np.int32
    )


def padded(phrases):
    """Returns phrases as a [phrases, MAX_PHRASE] array."""
    return np.array([[*p, *[PADDING] * (MAX_PHRASE - len(p))] for p in phrases], np.int32)


def random_sentences(seed, count, longest=6):
    """Returns `count` tuples of random ids from WORDS."""
    rng = np.random.default_rng(seed)
    shares = [0.4, 0.3, 0.15, 0.1, 0.05]
    lengths = rng.integers(1, longest + 1, count)
    return [tuple(rng.choice(WORDS, length, p=shares).tolist()) for length in lengths]


@functools.cache
def model():
    """Returns a language model of `random_sentences(0, 150)`."""
    return language_model.estimate(flat(random_sentences(0, 150)), SIZE)


@functools.cache
def log_probability(words):
    """Returns the log probability by `model()` of all but the first of `words`."""
    states = np.zeros(1, language_model.STATE)
    return sum([language_model.advance(model(), states[0], word) for word in words][1:])


def spans(length):
    """Returns every span of a sentence that is short enough to be a phrase."""
    ends = itertools.combinations(range(length + 1), 2)
    return [range(start, end) for start, end in ends if end - start <= MAX_PHRASE]

"""Two invented close languages, "cc" and "dd", with independent texts from one grammar.

The second changes some letters regularly. It also has one word that is no cognate, and an article
whose form depends on the next word, which no word-by-word translation can get right.
"""

import functools

import numpy as np

from data_prep.lexicon.spelling.text import Text
from tests.support import toy
from unmt_tf.config.request import Request

LANGUAGES = ("cc", "dd")
CYRILLIC = str.maketrans("abdeghiklmnoprstuvz", "абдегхиклмнопрстувз")
NAME = "gamiro"  # Both languages spell it alike, although the rules would change it.
ARTICLE, ITS_FORMS = "lesa", ("lesa", "lese")


def shift(word):
    """Returns the second language's regular spelling of a word of the first."""
    word = word.replace("g", "h").replace("ti", "zi")
    return word[:-1] + "u" if word.endswith("o") else word


def invent_words(seed, count=600):
    rng = np.random.default_rng(seed)
    syllables = [consonant + vowel for consonant in "bdgkmnprstv" for vowel in "aeio"]
    sizes = [2] * 60 + [3, 4] * count
    return list(dict.fromkeys("".join(rng.choice(syllables, size)) for size in sizes))[:count]


WORDS = [ARTICLE, *invent_words(0)]
UNSEEN = [word for word in invent_words(9, 260)[60:] if word not in WORDS]
UNRELATED_WORD, ITS_TRANSLATION = WORDS[20], "fuxy"


def translate_word(word):
    return {UNRELATED_WORD: ITS_TRANSLATION, NAME: NAME}.get(word) or shift(word)


def translate(sentence):
    """Returns the second language's tokens for those of the first."""
    words = list(map(translate_word, sentence))
    return [
        ITS_FORMS[following[0] in "bdkm"] if word == ARTICLE else word
        for word, following in zip(words, [*words[1:], "."], strict=True)
    ]


def invent_sentences(seed, words=WORDS, count=4000):
    """Returns lists of tokens. Each word has likely successors, the same for every seed."""
    shares = 1 / np.arange(3, len(words) + 3)
    shares /= shares.sum()
    successors = np.random.default_rng(0).choice(len(words), (len(words), 30), p=shares)
    successors[1:] = successors[1:, np.arange(30) % 6]  # The article has more than other words.
    rng = np.random.default_rng(seed)
    ids = rng.choice(len(words), (count, 7), p=shares)
    for column in range(1, 7):
        following = successors[ids[:, column - 1], rng.integers(30, size=count)]
        ids[:, column] = np.where(rng.random(count) < 0.7, following, ids[:, column])
    sentences = [[words[word] for word in row] + ["."] for row in ids]
    for sentence in sentences[::50]:
        sentence.insert(3, NAME)
    return sentences


def text_of(sentences):
    return Text.of_tokens(sentences, names=[NAME, NAME.translate(CYRILLIC)])


def line_of(sentence):
    return (" ".join(sentence[:-1]).capitalize() + ".").replace(NAME, NAME.title())


@functools.cache
def files(name, count=4000):
    """Writes the "mono" or "test" text of both languages, and returns it as flags take it."""
    first = invent_sentences(1, count=count) if name == "mono" else invent_sentences(3, count=100)
    second = map(translate, invent_sentences(2, count=count) if name == "mono" else first)
    paths = [toy.folder() / f"{name}-{count}.{language}" for language in LANGUAGES]
    for path, sentences in zip(paths, (first, second), strict=True):
        path.write_text("".join(f"{line_of(sentence)}\n" for sentence in sentences), "utf-8")
    return [f"{language}={path}" for language, path in zip(LANGUAGES, paths, strict=True)]


def request(recipe="auto", reg="none", **overrides):
    """Write a key's dots as double underscores."""
    values = {"pair": "cc-dd", "data.mono": files("mono"), "text.vocabulary_size": 200}
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    return Request(recipe, reg=reg, values=values | toy.settings() | changes)

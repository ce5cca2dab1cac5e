"""Two invented languages with one grammar, other words, and adjectives on opposite sides.

No word looks like its translation, and the two training texts share no sentence's meaning.
"""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

import numpy as np

from unmt_tf.api.preparation import prepare_data
from unmt_tf.config.request import Request

LANGUAGES = ("aa", "bb")
_KINDS = {"article": 2, "noun": 16, "adjective": 8, "verb": 10, "preposition": 3}
_LETTERS = {"aa": ("bdgklm", "aei"), "bb": ("прстфх", "оуы")}

SMALL_MODEL = {
    "model.width": 48,
    "model.layers": 1,
    "model.heads": 2,
    "model.feed_forward": 96,
    "denoising.batch_tokens": 100,
    "back_translation.batch_tokens": 200,
    "train.buckets": 1,
    "search.beam": 2,
}

# For comparing ways to split a batch. A large epsilon keeps Adam from magnifying rounding. So does
# a smooth activation: at the kink of ReLU, rounding decides whether a unit has a gradient at all.
COMPARABLE = {
    "model.activation": "gelu",
    "back_translation.word_by_word": 0.5,
    "back_translation.batch_tokens": 45,
    "optimizer.epsilon": 1e-3,
    "optimizer.clip_norm": 1,
    "optimizer.muon": 0.5,
    "train.packing": 0,  # Each shard has rows and a softmax sample of its own.
    "train.sampled_softmax": 0,
    "train.precision": "float32",
    "train.steps": 60,
}


@functools.cache
def dictionary(language):
    """The word for each (kind, number)."""
    consonants, vowels = _LETTERS[language]
    syllables = [consonant + vowel for consonant in consonants for vowel in vowels]
    forms = [first + second for first in syllables for second in syllables]
    concepts = [(kind, number) for kind, count in _KINDS.items() for number in range(count)]
    chosen = np.random.default_rng(ord(language[0])).permutation(forms).tolist()
    return dict(zip(concepts, chosen, strict=False))


@functools.cache
def _preferences(kind, given):
    weights = np.random.default_rng([len(kind), given]).dirichlet([0.3] * _KINDS[kind])
    weights = (weights + 0.01) / (np.arange(_KINDS[kind]) + 2)
    return weights / weights.sum()


def _meaning(rng):
    """A list of phrases, each a tuple of concepts. Words prefer certain contexts."""

    def pick(kind, given):
        return kind, int(rng.choice(_KINDS[kind], p=_preferences(kind, given)))

    def noun_phrase(given):
        noun = pick("noun", given)
        adjective = [pick("adjective", noun[1])] * (rng.random() < 0.6)
        return pick("article", noun[1]), *adjective, noun

    subject = noun_phrase(int(rng.integers(100, 120)))
    verb = pick("verb", subject[-1][1])
    phrases = [subject, (verb,), noun_phrase(verb[1])]
    if rng.random() < 0.4:
        preposition = pick("preposition", verb[1])
        phrases += [(preposition,), noun_phrase(50 + preposition[1])]
    return tuple(phrases)


def _say(meaning, language):
    if language == "bb":
        meaning = [(phrase[0], *phrase[:0:-1]) for phrase in meaning]
    words = [dictionary(language)[concept] for phrase in meaning for concept in phrase]
    return " ".join(words).capitalize() + "."


@functools.cache
def folder():
    """Holds `mono.L`, `dev.L` and `test.L`, and the cache that all tests share."""
    path, rng = Path(tempfile.mkdtemp()), np.random.default_rng(0)
    atexit.register(shutil.rmtree, path)
    meanings = list(dict.fromkeys(_meaning(rng) for _ in range(7000)))
    meanings = [meanings[index] for index in rng.permutation(len(meanings))]
    for index, language in enumerate(LANGUAGES):
        parts = {"test": meanings[:100], "dev": meanings[100:150]}
        for name, part in (parts | {"mono": meanings[150 + index :: 2]}).items():
            text = "".join(f"{_say(meaning, language)}\n" for meaning in part)
            (path / f"{name}.{language}").write_text(text, "utf-8")
    return path


@functools.cache
def parallel_files(count):
    """Sentence pairs of their own. A few may be those of the dev or test set."""
    rng = np.random.default_rng(1)
    meanings = [_meaning(rng) for _ in range(count)]
    paths = {language: folder() / f"parallel-{count}.{language}" for language in LANGUAGES}
    for language, path in paths.items():
        path.write_text("".join(f"{_say(meaning, language)}\n" for meaning in meanings), "utf-8")
    return [f"{language}={path}" for language, path in paths.items()]


def unrelated_lines(seed):
    """Text in which each of 600 words prefers contexts that no other seed shares."""
    rng = np.random.default_rng(seed)
    forms = ["".join(rng.choice(list("".join(_LETTERS[LANGUAGES[seed]])), 5)) for _ in range(600)]
    followers, texts = rng.integers(600, size=(600, 5)), [rng.integers(600, size=2000)]
    for _ in range(9):
        texts.append(followers[texts[-1], rng.integers(5, size=2000)])
    return [" ".join(forms[word] for word in line) for line in np.transpose(texts)]


def files(name):
    return [f"{language}={folder() / f'{name}.{language}'}" for language in LANGUAGES]


def lines(name, language):
    return (folder() / f"{name}.{language}").read_text("utf-8").splitlines()


def settings():
    return SMALL_MODEL | {"data.cache": str(folder() / "cache")}


def request(reg="none", recipe="basic", **overrides):
    """Write a key's dots as double underscores."""
    data = {f"data.{name}": files(name) for name in ("mono", "dev", "test")}
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    return Request(recipe, reg=reg, values={"pair": "aa-bb"} | data | settings() | changes)


def config(reg="none", recipe="basic", **overrides):
    return request(reg, recipe, **overrides).config


@functools.cache
def prepared(for_config=None):
    return prepare_data(for_config or config())

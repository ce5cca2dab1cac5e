"""A small German-English pipeline of each kind, and back ends that need no training."""

import functools
import random

from data_prep.tokenization.casing import Casing
from data_prep.tokenization.clitics import Clitics
from data_prep.tokenization.tokenizers import Moses, Prose, Tokenizer
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.joint_codec import JointCodec, JointVocabulary, Preprocessing
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.subwords import SentencePieces
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD, is_placeholder
from unmt_tf.translation.translator import Translator

KINDS = ("plain", "prose", "moses")
_PAIRS = """
der:the könig:king haus:house ging:went in:into ist:is gut:good und:and brot:bread datei:file
öffnen:open er:he sagte:said komm:come her:here waren:were männer:men stein:stone sah:saw nicht:not
"""
WORDS = dict(pair.split(":") for pair in _PAIRS.split())
NOUNS = ["König", "Haus", "Brot", "Datei", "Männer", "Stein"]
_MARKS = ".,:!?"
_JUNK = [*"\"'()[]*_<>&%#`|\\-", "%s", "<b>", "&amp;", "1"]  # symbols that a model might invent


@functools.cache
def pipeline(kind="plain"):
    """Returns a pipeline with the tokenizer of that name.

    With "moses" it has a cased joint vocabulary, which can spell words that it never saw.
    """
    glues = [""] if kind == "moses" else ["", GLUE]
    marks = [glues[-1] + mark for mark in _MARKS]
    junk = [left + token + right for token in _JUNK for left in glues for right in glues]
    junk += [f"{glues[-1]}'t", "don", f"l'{glues[-1]}"]
    words = [[*WORDS, *marks], [*WORDS.values(), *marks, *junk]]
    openers = [glues[-1] + mark for mark in ".!?"] + [f'"{GLUE}'] * (kind == "prose")
    casings = [Casing({noun.lower(): noun for noun in NOUNS}, openers), Casing({}, openers)]
    if kind == "moses":
        counts = [
            {form: 5 for word in known for form in (casing.forms.get(word, word), word.title())}
            for known, casing in zip(words, casings, strict=True)
        ]
        splitter = SentencePieces.learn(counts[0] | counts[1], 400)
        vocabulary, ids = JointVocabulary.from_counts(counts, splitter, 400)
        codecs = [
            JointCodec(words[i], casings[i], vocabulary, ids[i], Preprocessing()) for i in (0, 1)
        ]
        tokenizers = [Moses("de"), Moses("en")]
    else:
        codecs = [MonolingualCodec.learn(dict.fromkeys(words[0], 5), 99, casings[0], FIRST_SUBWORD)]
        first_id = codecs[0].ids.stop
        codecs += [MonolingualCodec.learn(dict.fromkeys(words[1], 5), 300, casings[1], first_id)]
        prose = [Prose("de"), Prose("en", Clitics(after=["'t"]))]
        tokenizers = prose if kind == "prose" else [Tokenizer("de"), Tokenizer("en")]
    lexicons = [Lexicon(WORDS), Lexicon({english: german for german, english in WORDS.items()})]
    return TextPipeline(["de", "en"], codecs, lexicons, 24, [1, 1], tokenizers)


class Rewrites:
    """A back end that translates word by word, and lets `rewrite` change each output."""

    def __init__(self, pipeline, rewrite=list):
        self.pipeline, self.rewrite = pipeline, rewrite
        self.batches = []

    def translate(self, sources, direction, beam=None):
        source, target = (self.pipeline.codecs[language] for language in direction)
        self.batches.append(list(map(source.decode, sources)))
        outputs = []
        for tokens in self.batches[-1]:
            words = [
                x if isinstance(x, int) else self.pipeline.look_up(x, direction) for x in tokens
            ]
            parts = (
                [x] if isinstance(x, int) else target.encode_token(x) for x in self.rewrite(words)
            )
            outputs.append([token_id for part in parts for token_id in part])
        return outputs

    def alternatives(self, sources, direction, count):
        return [[ids] for ids in self.translate(sources, direction)]

    def token_scores(self, sources, targets, direction):
        return [[-0.1] * (len(ids) + 1) for ids in targets]


class WritesAnything:
    """A back end that writes random words, symbols and placeholders, or sometimes nothing."""

    def __init__(self, pipeline):
        self.pipeline = pipeline

    def translate(self, sources, direction, beam=None):
        codec, outputs = self.pipeline.codecs[direction.target], []
        words = [list(codec.word_ids[word]) for word in codec.words]
        for ids in sources:
            rng = random.Random(str(ids))
            own = [[token_id] for token_id in ids if is_placeholder(token_id)]
            parts = rng.choices(words[: len(WORDS) + len(_MARKS)], k=rng.randrange(len(ids) + 2))
            parts += rng.choices([*words, [FIRST_PLACEHOLDER], [rng.choice(codec.ids)]], k=3)
            parts = [part for part in parts + own * 2 if rng.random() < 0.7]
            rng.shuffle(parts)
            outputs.append([token_id for part in parts for token_id in part])
        return outputs

    alternatives, token_scores = Rewrites.alternatives, Rewrites.token_scores


def with_habits(kind="plain", target="en", words=(), conventions=(None, None)):
    """Returns a word-by-word translator whose languages have other habits.

    `target` is the second language's label, `words` maps more German words to that language, and
    `conventions` has each language's learned `Conventions`. `kind` is "plain" or "prose".
    """
    usual, words = pipeline(kind), WORDS | dict(words)
    marks = [GLUE + mark for mark in _MARKS]
    codecs = []
    for known, codec in zip([words, words.values()], usual.codecs, strict=True):
        first_id = codecs[-1].ids.stop if codecs else FIRST_SUBWORD
        counts = dict.fromkeys([*known, *marks], 5)
        codecs.append(MonolingualCodec.learn(counts, 300, codec.casing, first_id))
    tokenizers = [type(usual.tokenizers[0])(language) for language in ("de", target)]
    for tokenizer, learned in zip(tokenizers, conventions, strict=True):
        tokenizer.conventions = learned
    lexicons = [Lexicon(words), Lexicon({other: german for german, other in words.items()})]
    changed = TextPipeline(["de", target], codecs, lexicons, 24, [1, 1], tokenizers)
    return Translator(changed, Rewrites(changed))


def faithful(kind="plain", rewrite=list, caveats=()):
    """Returns a translator that works word by word, and applies `rewrite` to each segment."""
    return Translator(pipeline(kind), Rewrites(pipeline(kind), rewrite), caveats)


def unruly(kind="plain"):
    """Returns a translator whose model writes nonsense, to test the guarantees of form."""
    return Translator(pipeline(kind), WritesAnything(pipeline(kind)))

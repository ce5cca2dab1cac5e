"""Which words of the training text a pipeline holds, and which of them an export can leave out.

Preparation records the capitalisation of almost every word, and the teacher recipe lists every
name that it finds. A name that is only ever copied through needs no record, and in a model that is
handed on, the record would show who was mentioned in the text.
"""

import dataclasses
from collections.abc import Sequence

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.tokenization.tokenizers import Tokenizer
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords


def without_unneeded_words(
    codecs: Sequence[Codec], lexicons: Sequence[Lexicon]
) -> tuple[list[Codec], list[Lexicon]]:
    """Returns both languages' codecs and lexicons with only the words that translation needs."""
    codecs = [
        codec.without_unused_names(lexicon.words)
        for codec, lexicon in zip(codecs, lexicons, strict=True)
    ]
    lexicons = [
        _without_copied_words(lexicons[source], codecs[source], codecs[target])
        for source, target in BOTH_DIRECTIONS
    ]
    # A word that stays anywhere may reach the output of either language, so it keeps its casing.
    kept: set[str] = set()
    for codec, lexicon in zip(codecs, lexicons, strict=True):
        kept.update(codec.listed_words(), lexicon.words)
        kept.update(lexicon.words.values(), lexicon.stems.values())
    return [codec.with_casing_of(kept) for codec in codecs], list(lexicons)


def _without_copied_words(lexicon: Lexicon, source: Codec, target: Codec) -> Lexicon:
    """Drops the entries that map an unknown word to itself and change nothing about it."""
    listed = source.listed_words()

    def is_needed(word: str) -> bool:
        # English "computer" is its own translation, but it gains a capital in German.
        gains_capital = word in target.casing.forms and word not in source.casing.forms
        return word in listed or gains_capital or not lexicon.is_redundant(word)

    words = {word: translation for word, translation in lexicon.words.items() if is_needed(word)}
    return dataclasses.replace(lexicon, words=words)


def describe_stored_words(
    languages: Sequence[str],
    codecs: Sequence[Codec],
    lexicons: Sequence[Lexicon],
    tokenizers: Sequence[Tokenizer],
    meaning: Sequence[MeaningWords],
) -> list[str]:
    """Returns one sentence for each list of words that the parts of a pipeline hold."""
    sentences = []
    for index, language in enumerate(languages):
        codec, lexicon, tokenizer = codecs[index], lexicons[index], tokenizers[index]
        phrases = [
            *codec.describe_stored_words(),
            *_describe_lexicon(lexicon, codec),
            *_describe_casing(codec),
            *tokenizer.describe_stored_words(),
            *(meaning[index].describe_stored_words() if meaning else []),
        ]
        sentences += [f"Of the {language} text, it holds {phrase}." for phrase in phrases]
    held = "single words" + " and pairs of words" * any(lexicon.choices for lexicon in lexicons)
    sentences.append(
        f"These lists hold {held}, and no sentences. The weights were trained on the "
        "text's sentences, and may reproduce parts of them."
    )
    return sentences


def _describe_lexicon(lexicon: Lexicon, codec: Codec) -> list[str]:
    phrases = []
    if lexicon.words:
        phrase = f"a lexicon with the translations of {len(lexicon.words):,} words"
        if rare := len(lexicon.words.keys() - codec.listed_words()):
            phrase += (
                f"; {rare:,} of these are rarer than the words above, and may be names or words "
                "that were seen only once, but without them translations would change"
            )
        phrases.append(phrase)
    if lexicon.stems:
        phrases.append(
            f"the first {lexicon.stem_letters} letters of {len(lexicon.stems):,} words, "
            "by which unseen word forms are translated"
        )
    if lexicon.letters:
        phrases.append(
            "rules that respell unseen words, which list runs of up to six letters that occur "
            "three or more times in the list of its words"
        )
    if lexicon.choices:
        pairs = sum(map(len, lexicon.choices["counts"]["words"]["pairs"].values()))
        phrases.append(
            f"other translations of {len(lexicon.choices['options']):,} words and phrases, with "
            f"{pairs:,} pairs of words that are neighbours twice or more in the other text, "
            "none of which is usually written with a capital"
        )
    return phrases


def _describe_casing(codec: Codec) -> list[str]:
    forms = codec.casing.forms
    if not forms:
        return []
    phrase = f"the usual capitalisation of {len(forms):,} words"
    if rare := len(forms.keys() - codec.listed_words()):
        phrase += f"; {rare:,} of these are rare, and may be names that were seen only once"
    return [phrase]

"""Builds the word lists of tokenized lines, as the tokens stage would."""

import itertools
import types
from collections import Counter

import numpy as np

from data_prep.lexicon.meaning.name_forms import NamedText
from data_prep.lexicon.words import Words
from data_prep.tokenization.casing_counts import learn_casing
from data_prep.tokenization.tokens import tokenize
from data_prep.vocabulary.lexicon import Lexicon


def named_text(lines, translations=()):
    cased = list(map(tokenize, lines))
    tokens = [token.lower() for token in itertools.chain(*cased)]
    forms, counts = zip(*Counter(tokens).most_common(), strict=True)
    number_of = {form: number for number, form in enumerate(forms)}
    text = types.SimpleNamespace(
        ids=np.array([number_of[token] for token in tokens]),
        offsets=np.cumsum([0, *map(len, cased)]),
    )
    words = Words(list(forms), np.array(counts), len(forms), text)
    cased_counts = Counter(itertools.chain(*cased))
    cased_forms, ids = np.unique(list(itertools.chain(*cased)), return_inverse=True)
    casing = learn_casing(cased_forms.tolist(), [(ids, np.diff(text.offsets))], set(forms))
    return NamedText(words, casing, cased_counts, Lexicon(dict(translations)))

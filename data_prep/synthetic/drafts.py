"""Makes the sources for a model that edits drafts: real sentences, with the faults of a draft.

A draft is the lexicon's translation. To get one for a real sentence, each word is translated into
the other language at random, by its probabilities, and back to its likeliest translation. Where
the other language has one word for two of ours, or two for one, the draft then has the same wrong
choice as a real draft would, and the model learns to correct it from the context.
"""

import bisect
import itertools
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from data_prep.lexicon.spelling.text import SPLIT, Entry
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.lexicon import Lexicon


class _DraftChoices(NamedTuple):
    drafts: list[list[str]]  # the tokens of each possible draft, which are none for SPLIT
    cumulative_weights: list[float]


class DraftSampler:
    """Draws drafts of the sentences of one language."""

    def __init__(
        self,
        entries: Mapping[str, Entry],
        other_entries: Mapping[str, Entry],
        lexicon: Lexicon,
        codec: Codec,
        seed: int,
    ) -> None:
        """Works out what each word and phrase may become in a draft.

        Args:
            entries: This language's words and phrases, with their translations.
            other_entries: Those of the other language.
            lexicon: Translates the other language into this one.
            codec: This language's codec.
            seed: The seed of the random choices.
        """
        self._codec, self._random = codec, random.Random(seed)
        self._choices: dict[str, _DraftChoices] = {}
        for form, sources in _source_weights(entries, other_entries).items():
            weights: dict[str, float] = defaultdict(float)
            for source, weight in sources.items():
                words = [lexicon.words.get(word) for word in source.split()]
                # The letter rules would mostly undo a respelling that the other text lacks.
                draft = form if None in words else " ".join(filter(None, words))
                is_usable = draft == form or all(map(codec.encode_token, draft.split()))
                weights[draft if is_usable else form] += weight
            if weights.keys() - {form, SPLIT}:
                drafts = [draft.split() for draft in weights]
                self._choices[form] = _DraftChoices(
                    drafts, list(itertools.accumulate(weights.values()))
                )
        self._first_words = {form.split()[0] for form in self._choices if " " in form}

    def draft(self, sentence: Sequence[str]) -> list[str]:
        """Returns the tokens of a new draft. Tokens that become placeholders stay as they are."""
        forms = [token.lower() if self._codec.encode_token(token) else "" for token in sentence]
        forms.append("")
        draft: list[str] = []
        position = 0
        while position < len(sentence):
            form = forms[position]
            if form in self._first_words and (
                tokens := self._draw(f"{form} {forms[position + 1]}")
            ):
                draft += tokens
                position += 1
            elif form in self._choices:
                draft += self._draw(form) or [form]
            else:
                draft.append(form or sentence[position])
            position += 1
        return draft

    def _draw(self, form: str) -> list[str]:
        """Returns one of the drafts of a word or phrase, or no tokens to leave it."""
        if choices := self._choices.get(form):
            drafts, weights = choices
            return drafts[
                bisect.bisect(weights, self._random.random() * weights[-1], 0, len(drafts) - 1)
            ]
        return []


def _source_weights(
    entries: Mapping[str, Entry], other_entries: Mapping[str, Entry]
) -> dict[str, dict[str, float]]:
    """Returns, for each entry, how often each entry of the other language would stand for it.

    Both directions estimate how often a pair occurs, and their estimates are added.
    """
    weights: dict[str, dict[str, float]] = {form: defaultdict(float) for form in entries}
    for source, (share, translations) in other_entries.items():
        for form, probability in translations:
            if form in weights:
                weights[form][source] += share * probability
    for form, (share, translations) in entries.items():
        sources = weights[form]
        if " " in form:  # The other direction explains the rest of a phrase's uses word by word.
            sources[SPLIT] = max(share - sum(sources.values()), 0)
        for source, probability in translations:
            sources[source] += share * probability
    return weights

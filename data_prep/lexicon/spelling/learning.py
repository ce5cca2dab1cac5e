"""Learns both directions from two texts, in rounds that each improve the next one's word pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.paradigms import EndingModel
from data_prep.lexicon.spelling.alphabet import END_CODE, Alphabet
from data_prep.lexicon.spelling.candidates import Evidence, collect_candidates
from data_prep.lexicon.spelling.context_features import ContextCounts, context_vectors
from data_prep.lexicon.spelling.contexts import compare_contexts
from data_prep.lexicon.spelling.features import describe
from data_prep.lexicon.spelling.language import Language
from data_prep.lexicon.spelling.letter_model import LetterModel, export_rules, train_letter_model
from data_prep.lexicon.spelling.letter_search import free_spellings
from data_prep.lexicon.spelling.ranking import rank
from data_prep.lexicon.spelling.seed import seed_pairs
from data_prep.lexicon.spelling.text import Text, is_word
from data_prep.vocabulary.respeller import LetterRules, is_letters

ROUNDS = (3000, 8000, 16_000, 30_000)  # Each round ranks this many words of each language.
_MIN_SEED_PAIRS = 20
_MAX_SEARCHED = 12_000  # More words get neighbours by context, at a square cost.
_MAX_DESCRIBED = 40_000  # Rarer tokens get no context vectors, which saves time.
_MIN_PAIR_PROBABILITY = 0.25  # It applies to the product of both directions' probabilities.
_MIN_COGNATE_SCORE = -2.0  # Pairs with a lower log probability per letter teach no letters.
_BLOCK = 20_000  # This many words are ranked at a time, which bounds memory.


@dataclass(frozen=True)
class SpellingModel:
    """Translates single words in one direction."""

    evidence: Evidence

    def translations(
        self, forms: Sequence[str], is_capitalised: Bools
    ) -> dict[str, list[tuple[str, float]]]:
        """Returns each form's likeliest translations with their probabilities, the best first.

        A form is a lower-case token, which the text need not contain, or one of the source
        language's phrases. `is_capitalised` says whether it usually has a capital inside a
        sentence. A translation is a word, two words with a space between them, or `SPLIT`.
        """
        translations: dict[str, list[tuple[str, float]]] = {form: [] for form in forms}
        for start in range(0, len(forms), _BLOCK):
            block = slice(start, start + _BLOCK)
            found = collect_candidates(self.evidence, forms[block], is_capitalised[block])
            ranked = rank(found, describe(self.evidence, found))
            for index, probability in zip(*(part.tolist() for part in ranked), strict=True):
                source = found.sources[found.rows[index]]
                translations[source].append((found.targets[index], probability))
        return translations

    def respellings(self, forms: Sequence[str]) -> list[str]:
        """Returns each form's likeliest spelling by the letter model alone."""
        alphabet = self.evidence.alphabet
        return alphabet.decode(
            free_spellings(self.evidence.letters, alphabet.encode(forms), 1)[:, 0]
        )

    def letter_rules(self) -> LetterRules:
        """Returns the letter model as JSON data for `Respeller`."""
        return export_rules(self.evidence.letters, self.evidence.alphabet)


@dataclass(frozen=True)
class _Choices:
    """What one round decided in one direction."""

    probabilities: sparse.csr_array  # [source entries, target entries]
    cognates: Ints  # [pairs, 2]: words and their best candidates, where the spellings are related


def learn(
    first: Text,
    second: Text,
    dictionary: Iterable[tuple[str, str]] = (),
    rounds: Sequence[int] = ROUNDS,
) -> tuple[SpellingModel, SpellingModel]:
    """Returns the models from `first` to `second` and back. The result is deterministic.

    `dictionary` has any word pairs that the user gave. Texts with almost no words that are spelled
    alike are refused.
    """
    pairs = cognates = seed_pairs(first, second)
    if len(pairs) < _MIN_SEED_PAIRS:
        raise UserError(
            "the two texts have too few similar words to learn spelling changes from: give more "
            "text, or use --recipe quick"
        )
    alphabet = Alphabet([*first.forms, *second.forms])
    languages = for_both_languages(lambda side: Language((first, second)[side], alphabet))
    counts = for_both_languages(lambda side: ContextCounts(languages[side]))
    known = _dictionary_matrix(dictionary, *languages)
    sizes = [len(language.forms) for language in languages]
    choices = [_Choices(sparse.csr_array(tuple(shape)), pairs) for shape in (sizes, sizes[::-1])]

    def gather_evidence(size: int) -> list[Evidence]:
        words = [languages[side].spellings.take(cognates[:, side]) for side in (0, 1)]
        letters = for_both_languages(
            lambda side: train_letter_model(words[side], words[1 - side], alphabet)
        )
        forms = [[languages[side].forms[word] for word in pairs[:, side]] for side in (0, 1)]
        endings = EndingModel(*forms), EndingModel(*forms[::-1])
        translations = _translations(choices[0].probabilities, pairs, *languages)
        vectors = context_vectors(counts, translations, min(3 * size, _MAX_DESCRIBED))
        contexts = compare_contexts(languages, vectors, endings[0], pairs, min(size, _MAX_SEARCHED))
        missing = [
            _missing_phrases(choices[own].probabilities, languages[own], languages[1 - own])
            for own in (0, 1)
        ]
        return [
            Evidence(
                alphabet=alphabet,
                source=languages[own],
                target=languages[other],
                letters=letters[own],
                reverse_letters=letters[other],
                endings=endings[own],
                source_contexts=contexts[own],
                target_contexts=contexts[other],
                dictionary=known.T.tocsr() if own else known,
                reverse=choices[other].probabilities.T.tocsr(),
                missing_phrases=missing[own],
                surplus_phrases=missing[other],
                transliteration=_transliteration(
                    letters[own], languages[own], languages[other], alphabet
                ),
            )
            for own, other in ((0, 1), (1, 0))
        ]

    for size in rounds:
        choices = _choose_both(gather_evidence(size), size)
        pairs = _mutual_pairs(choices, languages)
        found = np.unique(np.vstack([choices[0].cognates, choices[1].cognates[:, ::-1]]), axis=0)
        if len(found) >= _MIN_SEED_PAIRS:
            cognates = found
    forward, backward = gather_evidence(rounds[-1])
    return SpellingModel(forward), SpellingModel(backward)


def _choose_both(evidence: Sequence[Evidence], size: int) -> list[_Choices]:
    return for_both_languages(lambda side: _choose(evidence[side], size))


def _choose(evidence: Evidence, size: int) -> _Choices:
    """Ranks the candidates of the `size` commonest words and of the phrases."""
    source, target = evidence.source, evidence.target
    words = np.concatenate([source.words[:size], source.phrase_entries])
    forms = [source.forms[word] for word in words]
    found = collect_candidates(evidence, forms, source.is_capitalised[words])
    features = describe(evidence, found)
    listed, probabilities = rank(found, features)
    rows, entries = found.rows[listed], found.entries[listed]
    is_attested = entries >= 0
    cells = words[rows[is_attested]], entries[is_attested]
    shape = len(source.forms), len(target.forms)
    matrix = sparse.csr_array((probabilities[is_attested], cells), shape)

    firsts = np.searchsorted(rows, np.arange(len(words)))
    best, confidence = entries[firsts], probabilities[firsts]
    is_sure = (best >= 0) & (best < target.word_count) & (words < source.word_count)
    is_sure &= confidence > 0.5
    related = is_sure & (features["spelling_per_letter"][listed[firsts]] > _MIN_COGNATE_SCORE)
    return _Choices(matrix, np.stack([words, best], 1)[related])


def _dictionary_matrix(
    pairs: Iterable[tuple[str, str]], first: Language, second: Language
) -> sparse.csr_array:
    """Returns a [first's entries, second's entries] matrix with 1 for each pair of known words."""
    cells = {
        (first.id_of[word], second.id_of[translation])
        for word, translation in pairs
        if word in first.id_of and translation in second.id_of
    }
    rows, columns = np.array(sorted(cells), np.int64).reshape(-1, 2).T
    shape = len(first.forms), len(second.forms)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def _mutual_pairs(choices: list[_Choices], languages: list[Language]) -> Ints:
    """Returns the pairs of words that both directions choose, the commonest first."""
    both = (choices[0].probabilities * choices[1].probabilities.T).tocoo()
    is_sure = both.data > _MIN_PAIR_PROBABILITY
    is_sure &= (both.row < languages[0].word_count) & (both.col < languages[1].word_count)
    pairs = np.stack([both.row, both.col], axis=1)[is_sure]
    counts = np.minimum(languages[0].counts[pairs[:, 0]], languages[1].counts[pairs[:, 1]])
    return pairs[np.argsort(-counts, kind="stable")]


def _missing_phrases(forward: sparse.csr_array, source: Language, target: Language) -> Floats:
    """Returns the log of how much rarer each phrase's word-by-word translation is than expected."""
    if not forward.nnz:
        return np.zeros(len(source.phrases))
    lefts, rights = (forward[words][:, : target.word_count] for words in source.phrases.T)
    lefts, rights = (rows * (rows > _MIN_PAIR_PROBABILITY) for rows in (lefts, rights))
    seen = (lefts @ target.bigram_counts * rights).sum(axis=1)
    expected = source.counts[source.word_count :] * len(target.stream) / source.tokens
    expected *= lefts.sum(axis=1) * rights.sum(axis=1)
    return np.maximum(np.log((expected + 1) / (seen + 1)), 0)


def _translations(
    forward: sparse.csr_array, pairs: Ints, first: Language, second: Language
) -> list[str]:
    """Returns the best translation so far of each token of `first`, or "" if it has none."""
    translations = ["" if is_word(form) else form for form in first.forms[: first.word_count]]
    likely = forward[: first.word_count, : second.word_count].tocoo()
    cells = np.stack(likely.coords, axis=1)[likely.data > 0.5]
    for word, translation in np.vstack([pairs, cells]).tolist():
        translations[word] = second.forms[translation]
    return translations


def _transliteration(
    letters: LetterModel, source: Language, target: Language, alphabet: Alphabet
) -> dict[int, str]:
    """Returns each letter's commonest output if the scripts differ, and otherwise nothing."""
    shares = [language.letter_counts[END_CODE + 1 :] for language in (source, target)]
    if np.minimum(*(counts / counts.sum() for counts in shares)).sum() > 0.5:
        return {}
    outputs = alphabet.decode(letters.outputs[:, :1].astype("<u4").view(np.uint8))
    pairs = zip(alphabet.letters, outputs, strict=True)
    return {ord(letter): output for letter, output in pairs if is_letters(f"a{letter}")}

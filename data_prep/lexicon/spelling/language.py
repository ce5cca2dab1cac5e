"""One language's text, and what is derived from it once: its entries, spellings and letters."""

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY
from data_prep.lexicon.language_model import estimate, score_phrases
from data_prep.lexicon.paradigms import related_forms
from data_prep.lexicon.spelling.alphabet import START_CODE, UNKNOWN_CODE, Alphabet, Spellings
from data_prep.lexicon.spelling.letter_search import build_trie
from data_prep.lexicon.spelling.text import Text, is_word

# Contexts are counted in this many tokens, which bounds time. More text still improves the counts.
MAX_TOKENS = 4_000_000
_PHRASES = 1000  # This many common two-word phrases can match single words.
_MIN_PHRASE_COUNT = 30


class Language:
    """The entries of one language: its words, followed by its commonest two-word phrases.

    Attributes:
        forms: Each entry's text. A phrase has a space between its words.
        word_count: The number of entries that are single tokens.
        words: The ids of the entries that `is_word` accepts, the commonest first.
        stream: A sample of the text, with the id `boundary` around each sentence and the id
            `unknown` for unlisted words.
        phrases: The two words of each phrase, as [phrases, 2].
        phrase_starts: For each position of `stream`, the entry of the phrase that starts there,
            or -1.
        bigram_counts: How often each word follows each other word in `stream`.
        relatives: An [entries, entries] matrix with 1 for two forms of the same word.
        letter_counts: How often each letter code occurs in the list of words.
    """

    def __init__(self, text: Text, alphabet: Alphabet) -> None:
        self.forms = list(text.forms)
        self.word_count = len(self.forms)
        self.unknown, self.boundary = self.word_count, self.word_count + 1
        self.tokens = max(int(text.counts.sum()), 1)
        self.stream = self._sample(text)
        self.words = np.flatnonzero([is_word(form) for form in self.forms])

        is_capitalised = np.asarray(text.is_capitalised, bool)
        self.phrases, phrase_counts, self.phrase_starts = self._find_phrases(is_capitalised)
        self.forms += [f"{self.forms[left]} {self.forms[right]}" for left, right in self.phrases]
        self.id_of = {form: entry for entry, form in enumerate(self.forms)}
        sampled_share = max(int((self.stream != self.boundary).sum()), 1) / self.tokens
        self.counts = np.concatenate([text.counts, phrase_counts / sampled_share])
        self.is_capitalised = np.concatenate([is_capitalised, np.zeros(len(self.phrases), bool)])

        cells, size = (self.stream[:-1], self.stream[1:]), self.boundary + 1
        bigrams = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (size, size))
        self.bigram_counts = bigrams[: self.word_count, : self.word_count]

        self.relatives = related_forms(self.forms, self.words)
        self.spellings = alphabet.encode(self.forms)
        is_spelled = (self.spellings.codes[self.words] != UNKNOWN_CODE).all(axis=1)
        self.trie = build_trie(self.spellings, self.words[is_spelled])
        letters = self.spellings.codes[self.words].ravel()
        self.letter_counts = np.bincount(letters, minlength=len(alphabet))
        flat = np.where(letters == START_CODE, BOUNDARY, letters)[letters > 0]
        self._letter_ngrams = estimate(np.append(flat, BOUNDARY).astype(np.int32), len(alphabet))

    def fluency(self, spellings: Spellings) -> Floats:
        """Returns the log probability of each spelling as a word of this language."""
        rows = spellings.codes.astype(np.int32)
        rows[rows == 0] = -1
        rows[:, 0] = BOUNDARY
        return score_phrases(self._letter_ngrams, rows)

    @property
    def phrase_entries(self) -> Ints:
        """Returns the ids of the entries that are phrases."""
        return np.arange(self.word_count, len(self.forms))

    def _sample(self, text: Text) -> Ints:
        """Returns about `MAX_TOKENS` ids at most, from sentences spread over the whole text."""
        offsets = np.asarray(text.offsets, np.int64)
        total = len(offsets) - 1
        wanted = min(total, max(1, total * MAX_TOKENS // max(len(text.ids), 1)))
        sentences = np.arange(wanted) * total // max(wanted, 1)
        lengths = offsets[sentences + 1] - offsets[sentences]
        starts = np.cumsum(lengths) - lengths
        positions = np.arange(lengths.sum()) + np.repeat(offsets[sentences] - starts, lengths)
        ids = np.asarray(text.ids[positions], np.int32)
        ids[(ids < 0) | (ids >= self.word_count)] = self.unknown
        return np.insert(ids, np.append(starts, len(ids)), self.boundary)

    def _find_phrases(self, is_capitalised: Bools) -> tuple[Ints, Ints, Ints]:
        """Returns `phrases`, their counts, and `phrase_starts`. No phrase includes a name."""
        size = self.boundary + 1
        can_join = np.zeros(size, bool)
        can_join[self.words] = ~is_capitalised[self.words]
        positions = np.flatnonzero(can_join[self.stream[:-1]] & can_join[self.stream[1:]])
        keys = self.stream[positions].astype(np.int64) * size + self.stream[positions + 1]
        pairs, pair_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        chosen = np.argsort(-counts, kind="stable")[:_PHRASES]
        chosen = chosen[counts[chosen] >= _MIN_PHRASE_COUNT]
        entries = np.full(len(pairs), -1, np.int32)
        entries[chosen] = self.word_count + np.arange(len(chosen))
        starts = np.full(len(self.stream), -1, np.int32)
        starts[positions] = entries[pair_of]
        return np.stack(np.divmod(pairs[chosen], size), axis=1), counts[chosen], starts

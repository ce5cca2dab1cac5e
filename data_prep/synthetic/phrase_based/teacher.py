"""Trains the teacher: first word vectors, then a lexicon, and then iterated back-translation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.direction import Direction
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import Notices, progress
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.bilingual_data import NO_BILINGUAL_DATA, BilingualData, favour_entries
from data_prep.lexicon.contexts.candidates import candidate_pairs
from data_prep.lexicon.contexts.context_vectors import (
    joint_vectors,
    monolingual_vectors,
    with_encoder,
)
from data_prep.lexicon.contexts.contractions import expand_contractions
from data_prep.lexicon.contexts.counts import count_contexts
from data_prep.lexicon.contexts.rescoring import rescore
from data_prep.lexicon.contexts.seed import seed_dictionary
from data_prep.lexicon.contexts.smoothing import smooth
from data_prep.lexicon.contexts.text import BOUNDARY, UNKNOWN, ClosedVocabularyText, IndexedText
from data_prep.lexicon.contexts.translation_shares import initial_lexicon
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned
from data_prep.synthetic.phrase_based.decoder import DecoderSettings, System
from data_prep.synthetic.phrase_based.iteration import IteratedBackTranslation
from data_prep.synthetic.phrase_based.parallel_text import with_parallel
from data_prep.synthetic.phrase_based.substitutes import decode_with_substitutes, find_substitutes

_PHASES = 9  # The steps of the progress bar, besides the rounds of back-translation.


@dataclass(frozen=True)
class Teacher:
    """A trained phrase-based system for both directions.

    Each list has an item for each source language.
    """

    texts: Sequence[IndexedText]  # The texts whose ids it uses, with any parallel sentences added.
    sizes: list[int]  # The vocabulary sizes. Forms with a higher id need a substitute.
    vectors: list[Floats]  # [size, dimensions]: unit word vectors, in one space for both languages.
    lexicons: list[sparse.csr_array]  # [source words, target words]: how often each two are linked.
    systems: list[System]
    substitutes: list[Ids]  # See `find_substitutes`.

    def translate(self, ids: Ids, direction: Direction) -> Aligned:
        """Translates a flat array of sentences, and returns them with their aligned translations.

        `ids` are those of `texts`, and a sentence has at most `decoder.MAX_WORDS` words. A word
        that cannot be translated is aligned to an UNKNOWN in the translation.
        """
        source = direction.source
        return decode_with_substitutes(
            ids, self.substitutes[source], self.systems[source], DecoderSettings()
        )

    def best_words(self, direction: Direction) -> Ints:
        """Returns the best one-word translation of each source word, or UNKNOWN if it has none."""
        translations = self.lexicons[direction.source][:, UNKNOWN:]
        best = UNKNOWN + translations.argmax(axis=1)  # The argmax of an empty row is 0.
        best[BOUNDARY] = BOUNDARY
        return best


def train_teacher(
    texts: Sequence[IndexedText],
    rounds: int,
    notices: Notices,
    bilingual_data: BilingualData = NO_BILINGUAL_DATA,
) -> Teacher:
    """Trains a teacher on one text for each language, with `rounds` rounds of back-translation.

    The stability of its initial lexicon is reported to `notices`. The result is deterministic.
    """
    parallel = None
    if bilingual_data.sentences:
        texts, parallel = with_parallel(texts, bilingual_data.sentences)
    languages = [ClosedVocabularyText(text) for text in texts]
    with progress(None, "Training the teacher", "phases", _PHASES + rounds) as bar:

        def start_phase(phase: str) -> None:
            bar.set_postfix_str(phase, refresh=False)
            bar.update()

        vectors, lexicon = _induce_lexicon(languages, bilingual_data, notices, start_phase)
        start_phase("language models")
        training = IteratedBackTranslation(languages, lexicon, parallel)
        for number in range(rounds):
            start_phase("back-translation")
            training.run_round(number)
        systems = training.finished_systems()
        start_phase("unknown words")
        substitutes = [find_substitutes(language) for language in languages]
    sizes = [language.size for language in languages]
    return Teacher(texts, sizes, vectors, training.lexicons, systems, substitutes)


def _induce_lexicon(
    languages: Sequence[ClosedVocabularyText],
    bilingual_data: BilingualData,
    notices: Notices,
    start_phase: Callable[[str], None],
) -> tuple[list[Floats], sparse.csr_array]:
    """Returns each language's word vectors, and the initial [first language, second] lexicon.

    `start_phase` is called with the name of each step, for the progress bar.
    """
    start_phase("contexts")
    contexts = for_both_languages(
        lambda i: count_contexts(languages[i].text.ids, languages[i].size)
    )
    start_phase("seed dictionary")
    tokens = [language.text.forms[: language.size] for language in languages]
    entries = bilingual_data.entries(*tokens)
    known_pairs = bilingual_data.with_encoded(entries, *tokens)
    seed = seed_dictionary(
        contexts, [language.forms for language in languages], known_pairs, notices
    )
    start_phase("monolingual vectors")
    vectors = for_both_languages(lambda i: monolingual_vectors(contexts[i]))
    start_phase("joint vectors")
    vectors = joint_vectors(contexts, vectors, seed, known_pairs)
    contexts.clear()  # They take the most memory.
    start_phase("rare words")
    vectors = for_both_languages(lambda i: smooth(vectors[i], languages[i]))
    if bilingual_data.vectors:
        vectors = with_encoder(
            vectors, [bilingual_data.vectors[i].lookup(tokens[i]) for i in (0, 1)]
        )
    start_phase("candidates")
    scores = candidate_pairs(languages, vectors, entries)
    start_phase("lexicon")
    counts = [language.counts + 1 for language in languages]
    scores = favour_entries(rescore(scores, languages, vectors), entries, counts)
    scores = expand_contractions(scores, languages, vectors)
    return vectors, initial_lexicon(languages, scores, has_known_pairs=known_pairs.nnz > 0)

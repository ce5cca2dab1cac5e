"""The teacher from end to end: word vectors, a lexicon, and iterated back-translation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.direction import Direction
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import Notices, progress
from data_prep.lexicon.bilingual_data import NO_BILINGUAL_DATA, BilingualData, favour_entries
from data_prep.lexicon.contexts.candidates import candidate_pairs, share_candidates
from data_prep.lexicon.contexts.context_vectors import (
    joint_vectors,
    monolingual_vectors,
    with_encoder,
)
from data_prep.lexicon.contexts.counts import count_contexts
from data_prep.lexicon.contexts.rescoring import rescore
from data_prep.lexicon.contexts.seed import seed_dictionary
from data_prep.lexicon.contexts.smoothing import WHOLE_WORDS, smooth
from data_prep.lexicon.contexts.text import BOUNDARY, UNKNOWN, ClosedVocabularyText, IndexedText
from data_prep.lexicon.contexts.translation_shares import initial_lexicon
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned
from data_prep.synthetic.phrase_based.decoder import DecoderSettings, System
from data_prep.synthetic.phrase_based.iteration import IteratedBackTranslation
from data_prep.synthetic.phrase_based.parallel_text import with_parallel
from data_prep.synthetic.phrase_based.substitutes import decode_with_stand_ins, find_stand_ins

__all__ = ["Aligned", "Teacher", "train_teacher"]

_PHASES = 9  # besides the rounds of back-translation


@dataclass(frozen=True)
class Teacher:
    """Each list is by language, or by source language."""

    texts: Sequence[IndexedText]  # whose ids it uses; they include any parallel sentences
    sizes: list[int]  # Forms with an id from this on are not in its vocabulary.
    vectors: list[Floats]  # [size, dimensions]: unit word vectors, in one space for both
    lexicons: list[sparse.csr_array]
    systems: list[System]
    stand_ins: list[Ids]  # see `find_stand_ins`

    def translate(self, ids: Ids, direction: Direction) -> Aligned:
        """`ids` are as in `IndexedText`, in sentences of at most `decoder.MAX_WORDS` words.

        A word that cannot be translated becomes UNKNOWN, aligned to it.
        """
        source = direction.source
        return decode_with_stand_ins(
            ids, self.stand_ins[source], self.systems[source], DecoderSettings()
        )

    def best_words(self, direction: Direction) -> Ints:
        """For each word of the source vocabulary, its best one-word translation, or UNKNOWN."""
        translations = self.lexicons[direction.source][:, UNKNOWN:]
        best = UNKNOWN + translations.argmax(axis=1)  # The argmax of an empty row is 0.
        best[BOUNDARY] = BOUNDARY
        return best


def train_teacher(
    texts: Sequence[IndexedText],
    rounds: int,
    notices: Notices,
    given: BilingualData = NO_BILINGUAL_DATA,
) -> Teacher:
    """From one text in each language, with `rounds` of back-translation."""
    parallel = None
    if given.sentences:
        texts, parallel = with_parallel(texts, given.sentences)
    languages = [ClosedVocabularyText(text) for text in texts]
    with progress(None, "Training the teacher", "phases", _PHASES + rounds) as bar:

        def begin(phase: str) -> None:
            bar.set_postfix_str(phase, refresh=False)
            bar.update()

        vectors, lexicon = _induce_lexicon(languages, given, notices, begin)
        begin("language models")
        training = IteratedBackTranslation(languages, lexicon, parallel)
        for number in range(rounds):
            begin("back-translation")
            training.run_round(number)
        systems = training.finished_systems()
        begin("unknown words")
        stand_ins = [find_stand_ins(language) for language in languages]
    sizes = [language.size for language in languages]
    return Teacher(texts, sizes, vectors, training.lexicons, systems, stand_ins)


def _induce_lexicon(
    languages: Sequence[ClosedVocabularyText],
    given: BilingualData,
    notices: Notices,
    begin: Callable[[str], None],
) -> tuple[list[Floats], sparse.csr_array]:
    """Each language's word vectors, and the initial lexicon."""
    begin("contexts")
    contexts = [count_contexts(language.text.ids, language.size) for language in languages]
    begin("seed dictionary")
    tokens = [language.text.forms[: language.size] for language in languages]
    entries = given.entries(*tokens)
    hints = given.with_encoded(entries, *tokens)
    seed = seed_dictionary(contexts, [language.forms for language in languages], hints, notices)
    begin("monolingual vectors")
    vectors = [monolingual_vectors(counts) for counts in contexts]
    begin("joint vectors")
    vectors = joint_vectors(contexts, vectors, seed, hints)
    begin("rare words")
    vectors = [smooth(vectors[i], languages[i], WHOLE_WORDS) for i in (0, 1)]
    if given.vectors:
        vectors = with_encoder(vectors, [given.vectors[i].of(tokens[i]) for i in (0, 1)])
    begin("candidates")
    scores = candidate_pairs(languages, vectors, entries)
    begin("lexicon")
    counts = [language.counts + 1 for language in languages]
    scores = favour_entries(rescore(scores, languages, contexts), entries, counts)
    scores = share_candidates(scores, languages, vectors)
    return vectors, initial_lexicon(languages, scores)

"""Notices test files that were given under the wrong label, by the words that a model knows."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.vocabulary.pipeline import TextPipeline

# The evidence for a mistake must outweigh that against it by this factor. A lower one would refuse
# more mistakes, and also correct files of close languages.
_MIN_MAJORITY = 4
_MIN_LINES_TO_REFUSE = 5
log = logging.getLogger(__name__)


class _KnownWords(NamedTuple):
    """How many words of a file the model knows in the file's own language, the other, or both."""

    only_own: int
    only_other: int
    both: int


def check_test_languages(texts: Sequence[Sequence[str]], pipeline: TextPipeline) -> None:
    """Refuses test files that are clearly in each other's language, and warns if they may be.

    `texts` has the lines that were given for each of the pipeline's languages.
    """
    known = [_count_known(lines, language, pipeline) for language, lines in enumerate(texts)]
    may_refuse = min(map(len, texts)) >= _MIN_LINES_TO_REFUSE
    if all(words.only_other > words.only_own for words in known):
        message = "each --test file has more words of the other language: swap their labels"
        if may_refuse and all(words.only_other > _MIN_MAJORITY * words.only_own for words in known):
            raise UserError(message)
        log.warning("%s", message)
        return
    for language, words in enumerate(known):
        # One file alone needs more evidence. Of two close languages, the one with the larger
        # vocabulary knows many words of the other's text.
        if may_refuse and words.only_other > _MIN_MAJORITY * words.only_own + words.both:
            label, other_label = pipeline.languages[language], pipeline.languages[1 - language]
            raise UserError(f"--test {label}=FILE is in {other_label}: give a file in {label}")


def _count_known(lines: Sequence[str], language: int, pipeline: TextPipeline) -> _KnownWords:
    own, other = (pipeline.codecs[index].word_ids for index in (language, 1 - language))
    counts = Counter(
        (word in own, word in other) for line in lines for word in line.lower().split()
    )
    return _KnownWords(counts[True, False], counts[False, True], counts[True, True])

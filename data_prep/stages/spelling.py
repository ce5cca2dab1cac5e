"""The lexicon stage of the `related` recipe, for close languages.

A spelling model learns from the two texts. It leaves a lexicon with letter rules, each word's other
possible translations, and a note of the lines that are in the other language.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Bools
from data_prep.common.messages import Notices
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.spelling.foreign import find_foreign, select_lines
from data_prep.lexicon.spelling.text import Entry, Text
from data_prep.stages.bilingual import load_bilingual
from data_prep.stages.cache import Stage, key_of
from data_prep.stages.settings import Settings
from data_prep.stages.tokens import load_casing, load_words

if TYPE_CHECKING:
    from data_prep.lexicon.spelling.learning import SpellingModel

STAGE = Stage("spelling", "learning how the two languages spell their words", version=7)


def run(settings: Settings, tokens_folder: Path, bilingual_folder: Path | None) -> Path:
    """Returns the stage's folder."""
    return STAGE.run(
        settings.cache,
        [tokens_folder.name, key_of(bilingual_folder)],
        lambda folder: _write(folder, settings, tokens_folder, bilingual_folder),
    )


def _write(
    folder: Path, settings: Settings, tokens_folder: Path, bilingual_folder: Path | None
) -> Notices:
    # Numba is slow to import.
    from data_prep.lexicon.spelling.learning import learn
    from data_prep.lexicon.spelling.stored_lexicon import build_lexicon

    notices, languages = Notices(), settings.languages
    texts = [read_text(tokens_folder, language) for language in languages]
    own_texts = []
    for source, target in BOTH_DIRECTIONS:
        is_own = ~find_foreign(texts[source], texts[target])
        np.save(_own_lines_file(folder, languages[source]), is_own)
        own_texts.append(select_lines(texts[source], is_own))
        if foreign := np.count_nonzero(~is_own):
            notices.info.append(
                f"{languages[source]}: {foreign:,} more lines seem to be in "
                f"{languages[target]}, and are not learned from"
            )
    models = learn(own_texts[0], own_texts[1], load_bilingual(bilingual_folder).words)
    entries = for_both_languages(lambda side: _entries(models[side]))

    def save(side: int) -> None:
        language = languages[side]
        _entries_file(folder, language).write_bytes(msgspec.json.encode(entries[side]))
        words = load_words(tokens_folder, language)
        known = set(words.forms[: words.known])
        build_lexicon(models[side], entries[side], entries[1 - side], known).save(folder, language)

    for_both_languages(save)
    return notices


def read_text(tokens_folder: Path, language: str) -> Text:
    """Returns one language's text as the spelling model reads it."""
    words, cased = load_words(tokens_folder, language), load_casing(tokens_folder, language).forms
    is_capitalised = np.array([form in cased for form in words.forms])
    return Text(words.forms, words.counts, words.lines.ids, words.lines.offsets, is_capitalised)


def _entries(model: "SpellingModel") -> dict[str, Entry]:
    """Returns the frequency and the translations of each of the source's words and phrases."""
    source = model.evidence.source
    translations = model.translations(source.forms, source.is_capitalised)
    shares = (source.counts / source.tokens).tolist()
    return {
        form: Entry(share, translations[form])
        for form, share in zip(source.forms, shares, strict=True)
    }


def load_entries(folder: Path, language: str) -> dict[str, Entry]:
    """Returns the frequency and the translations of each of `language`'s words and phrases."""
    return msgspec.json.decode(_entries_file(folder, language).read_bytes(), type=dict[str, Entry])


def load_own_lines(folder: Path, language: str) -> Bools:
    """Returns whether each line of the tokenized text is really in `language`."""
    return np.load(_own_lines_file(folder, language))


def _entries_file(folder: Path, language: str) -> Path:
    return folder / f"entries-{language}.json"


def _own_lines_file(folder: Path, language: str) -> Path:
    return folder / f"own-lines-{language}.npy"

"""The memory and the glossary that an export holds. Each export holds a copy of this file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.files import read_json, write_json
from unmt_tf.storage.exports import GLOSSARY, MEMORY, named_read_errors, read_export_card
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary
from unmt_tf.translation.markup.memory import NO_MEMORY, Memory


class Presets(NamedTuple):
    """The translations that apply unless the user gives others."""

    memory: Memory = NO_MEMORY
    glossaries: Sequence[Glossary] = (NO_GLOSSARY, NO_GLOSSARY)  # by source language


NO_PRESETS = Presets()


def write_presets(export: Path, presets: Presets) -> None:
    """Writes the presets into an export's folder. The export's card must count them."""
    if presets.memory:
        write_json(export / MEMORY, presets.memory.pairs, is_compact=True)
    if presets.glossaries[0].terms:
        terms = [glossary.terms for glossary in presets.glossaries]
        write_json(export / GLOSSARY, terms, is_compact=True)


def read_presets(export: Path) -> Presets:
    """Returns the presets that an export's card counts."""
    card = read_export_card(export)
    memory, glossaries = NO_PRESETS
    with named_read_errors(export):
        if card.memory_pairs:
            memory = Memory((first, second) for first, second in read_json(export / MEMORY))
        if card.glossary_terms:
            first, second = read_json(export / GLOSSARY)
            glossaries = Glossary(first), Glossary(second)
    return Presets(memory, glossaries)

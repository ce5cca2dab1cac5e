"""The lexicon stage of the `parallel` recipe, which aligns the words of the parallel sentences."""

from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.corpora.bilingual import BilingualInputs
from data_prep.stages.cache import Stage
from data_prep.stages.parallel import segment_pairs
from data_prep.stages.settings import Settings
from data_prep.vocabulary.pipeline_files import load_tokenizers

STAGE = Stage("alignment", "aligning the words of the parallel sentences")


def run(settings: Settings, tokens_folder: Path, inputs: BilingualInputs) -> Path:
    """Returns the folder that holds each language's `Lexicon`."""

    def write(folder: Path) -> None:
        # Numba is slow to import.
        from data_prep.synthetic.phrase_based import aligned_lexicon as aligned

        tokenizers = load_tokenizers(tokens_folder, settings.text.tokenizer, settings.languages)
        pairs = [pair for lines in inputs.sentences for pair in segment_pairs(lines, tokenizers)]
        entries = [(first.lower(), second.lower()) for first, second in inputs.entries]
        observed = aligned.observed_translations(pairs, ((*entry, 1.0) for entry in entries))
        for source, target in BOTH_DIRECTIONS:
            dictionary: dict[str, list[str]] = {}
            for entry in entries:
                dictionary.setdefault(entry[source], []).append(entry[target])
            lexicon = aligned.aligned_lexicon(observed[source], dictionary)
            lexicon.save(folder, settings.languages[source])

    return STAGE.run(settings.cache, [tokens_folder.name, inputs.hashes], write)

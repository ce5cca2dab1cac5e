"""Translates with this folder alone, without TensorFlow.

pip install -r requirements.txt
python translate.py LANGUAGE [BEAM] < source.txt > translation.txt
"""

import functools
import itertools
import json
import sys
from pathlib import Path

import ctranslate2

from data_prep.text.direction import Direction
from data_prep.text.lengths import max_output_length
from data_prep.text.lines import read_lines
from data_prep.text.pipeline import TextPipeline
from data_prep.text.translation import Ids, translate_lines

HERE = Path(__file__).parent


@functools.cache
def _load(to: str) -> tuple[TextPipeline, ctranslate2.Translator]:
    return TextPipeline.load(HERE / "text"), ctranslate2.Translator(str(HERE / f"to_{to}"), "auto")


def translate(lines: list[str], to: str, beam: int | None = None) -> list[str]:
    pipeline, model = _load(to)
    direction = Direction.into(pipeline.languages.index(to))
    search = json.loads((HERE / "search.json").read_text())
    search |= {"beam_size": beam or search["beam_size"], "min_decoding_length": 0}

    def translate_ids(sources: list[Ids]) -> list[Ids]:
        expansion = pipeline.expansion[direction.target]
        limits = [max_output_length(len(ids) + 1, expansion) - 1 for ids in sources]  # less EOS
        tokens = [list(map(str, ids)) for ids in sources]
        results = model.translate_batch(
            tokens, max_batch_size=64, max_decoding_length=max(limits), max_input_length=0, **search
        )
        return [
            list(map(int, result.hypotheses[0][:limit]))
            for result, limit in zip(results, limits, strict=True)
        ]

    return [found.text for found in translate_lines(pipeline, lines, direction, translate_ids)]


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not (HERE / f"to_{sys.argv[1]}").is_dir():
        sys.exit(__doc__)
    unread = read_lines(None)
    while batch := list(itertools.islice(unread, 1000)):
        translations = translate(batch, sys.argv[1], *map(int, sys.argv[2:]))
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in translations)

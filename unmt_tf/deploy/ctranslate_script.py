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

from data_prep.text.lines import read_lines
from data_prep.text.pipeline import TextPipeline
from data_prep.text.translation import Ids, translate_lines

HERE = Path(__file__).parent


@functools.cache
def _load(to: str) -> tuple[TextPipeline, ctranslate2.Translator]:
    return TextPipeline.load(HERE / "text"), ctranslate2.Translator(str(HERE / f"to_{to}"), "auto")


def translate(lines: list[str], to: str, beam: int | None = None) -> list[str]:
    pipeline, model = _load(to)
    language, search = pipeline.languages.index(to), json.loads((HERE / "search.json").read_text())
    search |= {"beam_size": beam or search["beam_size"], "min_decoding_length": 0}

    def decode(sources: list[Ids]) -> list[Ids]:
        limits = [3 * (len(ids) + 1) * pipeline.expansion[language] // 2 + 4 for ids in sources]
        tokens = [list(map(str, ids)) for ids in sources]
        found = model.translate_batch(
            tokens, max_batch_size=64, max_decoding_length=max(limits), max_input_length=0, **search
        )
        return [list(map(int, own.hypotheses[0][:n])) for own, n in zip(found, limits, strict=True)]

    return [each.text for each in translate_lines(pipeline, lines, language, decode)]


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not (HERE / f"to_{sys.argv[1]}").is_dir():
        sys.exit(__doc__)
    unread = read_lines(None)
    while batch := list(itertools.islice(unread, 1000)):
        translations = translate(batch, sys.argv[1], *map(int, sys.argv[2:]))
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in translations)

"""The CTranslate2 baseline for translation. Like our search, it runs two batches at a time."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import ctranslate2

from benchmarks import workload
from benchmarks.workload import Size
from data_prep.common.direction import Direction
from unmt_tf.model.startup import start_tensorflow


def translate(size: Size, beam: int, quantization: str) -> Callable[[], object]:
    """Exports an untrained model, and returns a function that translates the demo sentences."""
    start_tensorflow()
    from benchmarks.ours import untrained
    from unmt_tf.exports.ctranslate import write_direction

    with tempfile.TemporaryDirectory() as folder:
        model, direction = untrained(size), Direction.into(1)
        write_direction(model, size.config().model, direction, quantization, Path(folder))
        threads = {"inter_threads": 2, "intra_threads": max(1, workload.THREADS // 2)}
        translator = ctranslate2.Translator(folder, **threads)
    ordered = [list(map(str, ids)) for ids in workload.sentences()]
    groups = [ordered[start : start + 256 // beam] for start in range(0, len(ordered), 256 // beam)]

    def start(group: list[list[str]]) -> list:
        lengths = dict.fromkeys(("min_decoding_length", "max_decoding_length"), len(group[0]) + 1)
        return translator.translate_batch(group, beam_size=beam, asynchronous=True, **lengths)

    return lambda: [pending.result() for batch in list(map(start, groups)) for pending in batch]

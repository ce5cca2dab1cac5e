"""CTranslate2 in float32, with random weights of our shape and the output language's tokens.

Like ours, it works on two batches at a time.
"""

import tempfile
from collections.abc import Callable

import ctranslate2
import numpy as np

from benchmarks import workload
from benchmarks.workload import Size


def _spec(size: Size) -> ctranslate2.specs.TransformerSpec:
    config, rng, width = size.config().model, np.random.default_rng(0), size.width
    spec = ctranslate2.specs.TransformerSpec.from_config(config.layers, config.heads)

    def random(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32) / shape[-1] ** 0.5

    def fill(norm: object, linears: list, *shapes: tuple[int, int]) -> None:
        norm.gamma, norm.beta = np.ones(width, np.float32), random(width)
        for linear, shape in zip(linears, shapes, strict=True):
            linear.weight, linear.bias = random(*shape), random(shape[0])

    square, hidden = (width, width), config.feed_forward
    for layer in [*spec.encoder.layer, *spec.decoder.layer]:
        own, ffn = layer.self_attention, layer.ffn
        fill(own.layer_norm, own.linear, (3 * width, width), square)
        fill(ffn.layer_norm, [ffn.linear_0, ffn.linear_1], (hidden, width), (width, hidden))
    for cross in (layer.attention for layer in spec.decoder.layer):
        fill(cross.layer_norm, cross.linear, square, (2 * width, width), square)
    tokens = ["<unk>", "<s>", "</s>", *map(str, range(size.pieces[0].stop))]
    fill(spec.encoder.layer_norm, [])
    fill(spec.decoder.layer_norm, [spec.decoder.projection], (len(tokens), width))
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = random(len(tokens), width)
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.validate()
    spec.optimize()
    return spec


def translate(size: Size, beam: int) -> Callable[[], object]:
    with tempfile.TemporaryDirectory() as folder:
        _spec(size).save(folder)
        translator = ctranslate2.Translator(
            folder,
            compute_type="float32",
            inter_threads=2,
            intra_threads=max(1, workload.THREADS // 2),
        )
    ordered = [[*map(str, ids), "</s>"] for ids in workload.sentences()]
    groups = [ordered[start : start + 256 // beam] for start in range(0, len(ordered), 256 // beam)]

    def start(group: list[list[str]]) -> list:
        lengths = {"min_decoding_length": len(group[0]), "max_decoding_length": len(group[0])}
        return translator.translate_batch(group, beam_size=beam, asynchronous=True, **lengths)

    return lambda: [each.result() for batch in list(map(start, groups)) for each in batch]

"""The baseline: the same work on a Hugging Face encoder-decoder in eager PyTorch.

It has both directions in one batch, pads only to a batch's longest row, and uses SDPA attention,
a key-value cache and fused Adam. M2M100 has our blocks: pre-norm, ReLU, sinusoids, tied embeddings.
"""

from collections.abc import Callable, Sequence

import torch
import transformers

from benchmarks import workload
from benchmarks.workload import Size
from data_prep.text.symbols import BLANK, EOS, FIRST_BOS, PAD
from unmt_tf.config.schema import NoiseConfig
from unmt_tf.model.padding import pad

torch.set_num_threads(workload.THREADS)  # as many as TensorFlow takes
transformers.logging.set_verbosity_error()


def _model(size: Size) -> transformers.M2M100ForConditionalGeneration:
    shape = size.config().model
    sides = {"layers": shape.layers, "attention_heads": shape.heads, "ffn_dim": shape.feed_forward}
    config = transformers.M2M100Config(
        vocab_size=size.vocabulary_size,
        d_model=shape.width,
        dropout=shape.dropout,
        attention_dropout=0.0,
        pad_token_id=PAD,
        eos_token_id=EOS,
        decoder_start_token_id=FIRST_BOS,
        attn_implementation="sdpa",
        **{
            f"{side}_{key}": value
            for side in ("encoder", "decoder")
            for key, value in (sides | {"layerdrop": 0.0}).items()
        },
    )
    return transformers.M2M100ForConditionalGeneration(config)


def _trimmed(ids: torch.Tensor) -> torch.Tensor:
    return ids[:, : int((ids != PAD).sum(1).max())]


def _corrupt(ids: torch.Tensor, noise: NoiseConfig) -> torch.Tensor:
    shift, drop, blank = torch.rand(3, *ids.shape)
    is_word = (ids != PAD) & (ids != EOS)
    ids = ids.masked_fill(is_word & (blank < noise.blank), BLANK)
    ids = ids.masked_fill(is_word & (drop < noise.drop), PAD)
    place = torch.arange(ids.shape[1]) + noise.shuffle * shift + 1e3 * (ids == EOS)
    return _trimmed(ids.gather(1, (place + 1e4 * (ids == PAD)).argsort(1)))


def _generate(model: torch.nn.Module, source: torch.Tensor, **options: object) -> torch.Tensor:
    length = source.shape[1]
    lengths = {"min_new_tokens": length, "max_new_tokens": length}
    output = model.eval().generate(source, attention_mask=source != PAD, **lengths, **options)
    return output[:, 1:].masked_fill(source == PAD, PAD)


def train(size: Size, steps: Sequence[int], precision: str) -> Callable[[], object]:
    config, model = size.config(), _model(size)
    adam = torch.optim.Adam(model.parameters(), 1e-5, (0.9, 0.98), 1e-9, fused=True)

    def bos(ids: torch.Tensor) -> torch.Tensor:
        return FIRST_BOS + torch.arange(2).repeat_interleave(len(ids) // 2)[:, None]

    def loss(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        shifted = torch.cat([bos(target), target[:, :-1]], 1)
        logits = model.train()(source, source != PAD, shifted, use_cache=False).logits
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), target.flatten(), ignore_index=PAD, label_smoothing=0.1
        )

    def step(number: int) -> float:
        clean, real = (
            _trimmed(torch.from_numpy(batch.ids).long().flatten(0, 1))
            for batch in workload.batches(size, config, number).values()
        )
        autocast = torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")
        with autocast:
            synthetic = _generate(model, real, decoder_input_ids=bos(real).flip(0))
        with autocast:  # Entered again, or it would reuse weights that it cast without gradient.
            total = loss(_corrupt(clean, config.denoising.noise), clean) + loss(synthetic, real)
        adam.zero_grad()
        total.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), config.optimizer.clip_norm)
        adam.step()
        return float(norm)

    return lambda: [step(number) for number in steps]


def translate(size: Size, beam: int) -> Callable[[], object]:
    model, ordered, rows = _model(size), workload.sentences(), 256 // beam
    groups = [ordered[start : start + rows] for start in range(0, len(ordered), rows)]
    return lambda: [
        _generate(model, torch.from_numpy(pad(group, len(group[0]) + 1)).long(), num_beams=beam)
        for group in groups
    ]

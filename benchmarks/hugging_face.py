"""The baseline: the same work on a Hugging Face encoder-decoder in eager PyTorch.

It has both directions in one batch, pads only to a batch's longest row, and uses SDPA attention,
a key-value cache and fused Adam. M2M100 has the same blocks as our model: pre-norm, ReLU,
sinusoidal positions and tied embeddings.

Each public function sets up some work, and returns a function that is timed.
"""

import functools
from collections.abc import Callable, Iterable, Sequence

import torch
import transformers

from benchmarks import default_workload, workload
from benchmarks.torch_parts import BagOfWords, Muon, sampled_loss
from benchmarks.workload import Size
from data_prep.vocabulary.symbols import BLANK, EOS, FIRST_BOS, PAD
from unmt_tf.config.schema import ModelConfig, NoiseConfig
from unmt_tf.model.batch_layout import pad

_LEARNING_RATE = 1e-5
torch.set_num_threads(workload.THREADS)  # as many as TensorFlow takes
transformers.logging.set_verbosity_error()


def _model(shape: ModelConfig, vocabulary_size: int) -> transformers.M2M100ForConditionalGeneration:
    sides = {"layers": shape.layers, "attention_heads": shape.heads, "ffn_dim": shape.feed_forward}
    config = transformers.M2M100Config(
        vocab_size=vocabulary_size,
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


def _trim_padding(ids: torch.Tensor) -> torch.Tensor:
    """Returns the [batch, length] ids without the columns that hold only padding."""
    return ids[:, : int((ids != PAD).sum(1).max())]


def _corrupt(ids: torch.Tensor, noise: NoiseConfig) -> torch.Tensor:
    """Returns the [batch, length] ids with tokens blanked, dropped and locally shuffled."""
    shift, drop, blank = torch.rand(3, *ids.shape)
    is_word = (ids != PAD) & (ids != EOS)
    ids = ids.masked_fill(is_word & (blank < noise.blank), BLANK)
    ids = ids.masked_fill(is_word & (drop < noise.drop), PAD)
    place = torch.arange(ids.shape[1]) + noise.shuffle * shift + 1e3 * (ids == EOS)
    return _trim_padding(ids.gather(1, (place + 1e4 * (ids == PAD)).argsort(1)))


def _generate(model: torch.nn.Module, source: torch.Tensor, **options: object) -> torch.Tensor:
    """Returns the model's output for each row of `source`, with as many tokens as that row."""
    length = source.shape[1]
    lengths = {"min_new_tokens": length, "max_new_tokens": length}
    output = model.eval().generate(source, attention_mask=source != PAD, **lengths, **options)
    return output[:, 1:].masked_fill(source == PAD, PAD)


def _bos(ids: torch.Tensor) -> torch.Tensor:
    """Returns the [batch, 1] start symbols for a batch that has one language in each half."""
    return FIRST_BOS + torch.arange(2).repeat_interleave(len(ids) // 2)[:, None]


def _decoder_input(target: torch.Tensor) -> torch.Tensor:
    """Returns the decoder's input: the target moved one position right, after its start symbol."""
    return torch.cat([_bos(target), target[:, :-1]], 1)


def _loss(model: torch.nn.Module, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    logits = model(source, source != PAD, _decoder_input(target), use_cache=False).logits
    return torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), target.flatten(), ignore_index=PAD, label_smoothing=0.1
    )


def _adam(weights: Iterable[torch.Tensor]) -> torch.optim.Adam:
    return torch.optim.Adam(weights, _LEARNING_RATE, (0.9, 0.98), 1e-9, fused=True)


def _autocast(precision: str) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")


def train(size: Size, steps: Sequence[int], precision: str) -> Callable[[], object]:
    """Returns a function that runs the paper's training step, with no regularizer, for `steps`."""
    config = size.config()
    model = _model(config.model, size.vocabulary_size)
    adam, loss = _adam(model.parameters()), functools.partial(_loss, model)

    def step(number: int) -> float:
        clean, real = (
            _trim_padding(torch.from_numpy(batch.ids).long().flatten(0, 1))
            for batch in workload.batches(size, config, number).values()
        )
        with _autocast(precision):
            synthetic = _generate(model, real, decoder_input_ids=_bos(real).flip(0))
        model.train()
        # Autocast is entered again, or it would reuse the weights that it cast without a gradient.
        with _autocast(precision):
            total = loss(_corrupt(clean, config.denoising.noise), clean) + loss(synthetic, real)
        adam.zero_grad()
        total.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), config.optimizer.clip_norm)
        adam.step()
        return float(norm)

    return lambda: [step(number) for number in steps]


def _translate(model: torch.nn.Module, ordered: list[list[int]], beam: int) -> list[torch.Tensor]:
    rows = 256 // beam
    groups = (pad(ordered[start : start + rows]) for start in range(0, len(ordered), rows))
    return [_generate(model, torch.from_numpy(ids).long(), num_beams=beam) for ids in groups]


def translate(size: Size, beam: int) -> Callable[[], object]:
    """Returns a function that translates the demo sentences with an untrained model."""
    model = _model(size.config().model, size.vocabulary_size)
    return functools.partial(_translate, model, workload.sentences(), beam)


def _default_model() -> transformers.M2M100ForConditionalGeneration:
    return _model(default_workload.config().model, default_workload.data().pipeline.vocabulary_size)


def default_generation() -> Callable[[], object]:
    """Returns a function for one round of generation. Like ours, it scores only one language."""
    model, texts = _default_model(), default_workload.sentences_of_a_round()
    columns = default_workload.data().pipeline.codecs[0].ids.stop
    model.lm_head = torch.nn.Linear(model.config.d_model, columns, bias=False)
    return lambda: [_translate(model, text, beam=1) for text in texts]


def default_steps(steps: Sequence[int], precision: str, variant: str) -> Callable[[], object]:
    """Returns a function that runs the `quick` recipe's training step for `steps`.

    The step has Muon for the blocks' matrices, noise on the sources, and the `bow` regularizer.
    `variant` is "eager" for the model's own softmax, or "sampled" or "compiled" for ours. The last
    runs the model under `torch.compile`.
    """
    config, model = default_workload.config(), _default_model().train()
    text, matrix = default_workload.data().pipeline, model.lm_head.weight
    bow = BagOfWords(config.model.width)
    weights = [*model.parameters(), *bow.parameters()]
    matrices = [w for name, w in model.named_parameters() if ".layers." in name and w.ndim == 2]
    muon = Muon(matrices, _LEARNING_RATE * config.optimizer.muon)
    adam = _adam(weight for weight in weights if all(weight is not other for other in matrices))

    def sampled(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        states = layers(source, source != PAD, _decoder_input(target), use_cache=False)[0]
        return sampled_loss(states, target, matrix, text, config.train.sampled_softmax)

    layers = torch.compile(model.model, dynamic=True) if variant == "compiled" else model.model
    loss = functools.partial(_loss, model) if variant == "eager" else sampled

    def step(number: int) -> float:
        batch = default_workload.baseline_batch(number)
        clean, real, synthetic = (torch.from_numpy(ids).long() for ids in batch)
        with _autocast(precision):
            total = loss(_corrupt(synthetic, config.back_translation.noise), real)
            total += config.denoising.weight * loss(_corrupt(clean, config.denoising.noise), clean)
        total += bow(synthetic, real, matrix, text)
        for weight in weights:
            weight.grad = None
        total.backward()
        norm = torch.nn.utils.clip_grad_norm_(weights, config.optimizer.clip_norm)
        adam.step()
        muon.step()
        return float(norm)

    return lambda: [step(number) for number in steps]

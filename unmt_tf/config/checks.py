"""Checks of a complete config: keys that contradict each other, and keys that have no effect."""

import dataclasses
from collections.abc import Collection, Iterator

from unmt_tf.config.regularizers import NO_REGULARIZER, REGULARIZERS
from unmt_tf.config.schema import Config

_SHARES = ("back_translation.word_by_word", "back_translation.noisy")
# A model of this width usually fails to learn from batches of fewer tokens than this.
_WIDE_MODEL, _SMALL_BATCH = 512, 1000
_TOKENS_PER_SENTENCE = 32  # The mean in news text.
NO_DRAFTS_IN_STEP = (
    "the model reads the lexicon's translations, which cannot be made inside the step: set "
    "back_translation.mode=online"
)


def contradictions(config: Config) -> Iterator[str]:
    """Yields a message, with the fix, for each set of keys that cannot be used together."""
    yield from _embedding_contradictions(config)
    yield from _objective_contradictions(config)
    if config.train.packing and config.train.buckets > 1:
        yield "train.packing excludes several buckets: set train.buckets=1, or train.packing=0"
    if config.lexicon.method == "teacher":
        yield from _teacher_contradictions(config)
    if config.lexicon.method in ("spelling", "alignment"):
        yield from _spelling_contradictions(config)
    if config.train.corrections:
        yield from _correction_contradictions(config)
    for key in ("categories", "copy_names"):
        if getattr(config.text, key) and config.text.vocabulary == "pieces":
            yield f"text.vocabulary=pieces copies rare words through already: set text.{key}=false"


def _embedding_contradictions(config: Config) -> Iterator[str]:
    model, data = config.model, config.data
    is_given = {
        "--init": config.train.init is not None,
        "--pretrained": data.pretrained is not None,
        "--vectors": bool(data.vectors),
    }
    given = [flag for flag in is_given if is_given[flag]]
    if len(given) > 1:
        yield f"{' and '.join(given)} each initialize the embeddings: give only one"
    if data.dictionary and is_given["--init"] and not config.train.corrections:
        yield "--init learns a --dictionary only by itself: drop --mono, --corpus and --recipe"
    if data.encoder and is_given["--init"]:
        yield "--init keeps the model's lexicon: drop --encoder"
    if model.starts_from_vectors or is_given["--init"] or is_given["--pretrained"]:
        return
    is_set = {"--vectors": data.vectors, "model.gate": model.gate, "model.frozen": model.frozen}
    for name in is_set:
        if is_set[name]:
            yield (
                f"{name} needs embeddings that start from pre-trained vectors, and "
                f"model.embedding_init={model.embedding_init} is random: "
                "set it to vectors or monolingual"
            )


def _teacher_contradictions(config: Config) -> Iterator[str]:
    is_set = {
        "--vectors": config.data.vectors,
        "--pretrained": config.data.pretrained,
        f"text.vocabulary={config.text.vocabulary}": config.text.vocabulary != "pieces",
        "text.max_lines": config.text.max_lines,
        "model.embedding_init=monolingual": config.model.embedding_init == "monolingual",
    }
    for name in is_set:
        if is_set[name]:
            yield f"lexicon.method=teacher has its own words, sentences and vectors: drop {name}"


def _spelling_contradictions(config: Config) -> Iterator[str]:
    text, model, method = config.text, config.model, config.lexicon.method
    is_set = {
        "--vectors": config.data.vectors,
        "--pretrained": config.data.pretrained,
        f"text.vocabulary={text.vocabulary}": text.vocabulary != "joint_bpe",
        "--encoder": config.data.encoder,
        "text.lower=false": not text.lower,
        f"model.embedding_init={model.embedding_init}": model.starts_from_vectors,
    }
    for name in is_set:
        if is_set[name]:
            yield (
                f"lexicon.method={method} needs shared lower-case subwords and random embeddings, "
                f"and learns its lexicon by {method}: drop {name}, or choose another recipe"
            )
    if generates_in_step(config):
        yield f"with lexicon.method={method}, {NO_DRAFTS_IN_STEP}"


def _correction_contradictions(config: Config) -> Iterator[str]:
    data = config.data
    is_set = {
        "--mono": data.mono,
        "--corpus": data.corpus,
        "--dev": data.dev,
        "--via": data.via,
        "denoising.weight": config.uses("denoising.weight"),
        "back_translation.weight": config.uses("back_translation.weight"),
    }
    for name in is_set:
        if is_set[name]:
            yield f"corrections are learned by themselves: drop {name}"


def generates_in_step(config: Config) -> bool:
    """Returns whether the model makes any of its synthetic sources inside the compiled step."""
    section = config.back_translation
    is_live = section.mode == "live" and section.word_by_word != 1
    return is_live and config.uses("back_translation.weight")


def _objective_contradictions(config: Config) -> Iterator[str]:
    epochs, last_epoch = config.train.epochs, config.denoising.last_epoch
    objectives = ("denoising", "back_translation", "pretraining")
    has_pairs = config.is_supervised or config.train.corrections
    if not (has_pairs or any(config.uses(f"{name}.weight") for name in objectives)):
        yield "denoising.weight and back_translation.weight are both 0: raise one"
    if config.back_translation.mode == "batch" and epochs == 1:
        yield "back_translation.mode=batch retranslates between epochs: raise train.epochs above 1"
    if last_epoch >= epochs:
        yield f"no epoch follows denoising.last_epoch={last_epoch}: raise train.epochs above it"
    if last_epoch and not config.uses("back_translation.weight"):
        yield "after denoising.last_epoch nothing would train: raise back_translation.weight"
    if config.train.minutes and config.pretraining.steps:
        yield "--minutes cannot fit pre-training: set pretraining.steps and train.steps instead"
    variant = config.reg.variant
    names = [name for name, variants in REGULARIZERS.items() if variant in variants]
    if variant != "ours" and config.reg.name not in names:
        yield f"reg.variant={variant} exists only for {', '.join(names)}: choose one"


def config_warnings(config: Config, given: Collection[str]) -> Iterator[str]:
    """Yields a message for each setting that is valid, but does not do what it seems to.

    `given` has the keys that the user set to something other than the recipe's value.
    """
    for key in _SHARES:
        schedule = config.schedule(key)
        highest = max(value for _, value in schedule) if isinstance(schedule, tuple) else schedule
        if highest > 1:
            yield f"{key} is a share from 0 to 1, so {highest:g} acts as 1"
    train, batch = config.train, config.back_translation
    if train.accumulation > 1 and (train.packing or train.sampled_softmax):
        yield (
            "with train.accumulation, each part of a batch is packed and sampled separately, so "
            "the updates differ from those without it, unless train.packing=0 and "
            "train.sampled_softmax=0"
        )
    tokens = batch.batch_sentences * _TOKENS_PER_SENTENCE or batch.batch_tokens
    if config.model.width >= _WIDE_MODEL and tokens < _SMALL_BATCH:
        key = "batch_sentences" if batch.batch_sentences else "batch_tokens"
        yield (
            "a model this wide often fails to learn from batches this small: raise "
            f"back_translation.{key}, and train.accumulation with it if memory is short"
        )
    if config.model.frozen and not config.model.gate and config.reg.name != NO_REGULARIZER:
        yield (
            "a regularizer works through the embeddings, which model.frozen leaves untrained: "
            "expect almost no effect from it"
        )
    for start, reason in _ignored_keys(config).items():
        for key in given:
            if key.startswith(start) and key != "lexicon.method":
                yield f"{key} has no effect, since {reason}"


def _ignored_keys(config: Config) -> dict[str, str]:
    """Returns why the run ignores a key or a section, by the start of the key's name."""
    reasons: dict[str, str] = {}
    if config.train.init is not None:
        sections = ("text.", "lexicon.", "teacher.")
        reasons |= dict.fromkeys(sections, "--init keeps the model's vocabulary and lexicon")
    else:
        method = config.lexicon.method
        if method in ("teacher", "spelling"):
            reasons["lexicon."] = f"lexicon.method={method}"
        if method == "alignment":
            keys = (f"lexicon.{field.name}" for field in dataclasses.fields(config.lexicon))
            reasons |= {key: f"lexicon.method={method}" for key in keys if key != "lexicon.size"}
        if method != "teacher":
            reasons["teacher."] = f"lexicon.method={method}"
        if config.text.vocabulary in ("pieces", "unshared_words"):
            reasons["text.min_share"] = f"text.vocabulary={config.text.vocabulary} shares nothing"
    if not config.data.parallel:
        reasons["parallel."] = "no --parallel text is given"
    elif config.parallel.batch_tokens:
        reasons["parallel.passes"] = "parallel.batch_tokens replaces it"
    optimizers = {
        "optimizer": config.optimizer,
        "pretraining.optimizer": config.pretraining.optimizer,
    }
    for name, optimizer in optimizers.items():
        if optimizer.rate:
            reasons[f"{name}.warmup"] = f"{name}.rate={optimizer.rate:g} replaces it"
    batch_sentences = {
        "denoising": config.denoising.batch_sentences,
        "back_translation": config.back_translation.batch_sentences,
    }
    for name, sentences in batch_sentences.items():
        if sentences:
            reasons[f"{name}.batch_tokens"] = f"{name}.batch_sentences={sentences} replaces it"
    if (mode := config.back_translation.mode) != "online":
        reasons["back_translation.ahead"] = f"back_translation.mode={mode}"
    return reasons
